"""Genes that differ between cases and controls.

Wilcoxon's signed-rank test for paired samples, or else Mann and Whitney's, with Benjamini and Hochberg's correction.
"""

from collections.abc import Iterator
from typing import Self

import numpy as np
import pandas as pd
from pydantic import Field, model_validator

from prognosig_contracts.tables import Ints
from prognosig_training.analyses._options import Control, Fdr, FoldChange, Levels
from prognosig_training.analyses.base import CohortAnalysis
from prognosig_training.assembly.samples import Samples
from prognosig_training.assembly.tissues import FEWEST_ON_A_SIDE, case_levels, cases_and_controls, column_of
from prognosig_training.figures.genes import counts_by_level, volcano
from prognosig_training.progress import Progress
from prognosig_training.result import Result
from prognosig_training.stats.selection import FDR, FOLD_CHANGE, Changes, Direction, Tissues, changes

_DRAWS = 10


class Differential(CohortAnalysis):
    control: Control = None
    paired: bool | None = Field(default=None, description="By default, paired if most controls have their case.")
    fold_change: FoldChange = FOLD_CHANGE
    fdr: Fdr = FDR
    direction: Direction = Field(default="both", description="Which changes are selected.")
    by: str | None = Field(default=None, title="COL", description="Also test within each grade, stage or other level.")
    levels: Levels = Field(default=[])
    fold_change_within: FoldChange = Field(default=1.5, description="The fold change within a level.")

    @model_validator(mode="after")
    def _levels_have_a_column(self) -> Self:
        if self.levels and not self.by:
            raise ValueError("--levels needs --by")
        return self

    def run(self, progress: Progress) -> Result:
        samples = self.samples(column_of(self.control), self.by)
        samples.check_fold_change(max(self.fold_change, self.fold_change_within if self.by else 1))
        design = cases_and_controls(samples, self.control, self.paired)
        cases, controls, paired = design.tissues.sides(self.paired)
        found = changes(design.tissues, paired)
        selected = found.passing(self.direction, self.fold_change, self.fdr)
        genes = pd.DataFrame({"gene": design.genes, **vars(found), "selected": selected})
        genes.insert(1, "change", self._called(found, self.fold_change))
        genes = genes.sort_values(["selected", "p_value"], ascending=[False, True], kind="stable")
        test = f"{len(cases):,} pairs" if paired else f"{len(cases):,} cases and {len(controls):,} controls, unpaired"
        tables, figures = {"genes": genes}, {"volcano": volcano(genes, f"Differential expression in {test}")}
        remarks = [*samples.remarks(), f"Tested {test}."]
        if self.by:
            counts = []
            for level, within, count in self._by_level(samples.where(), design.tissues, paired, remarks):
                genes[f"change_at_{level}"] = pd.Series(self._called(within, self.fold_change_within))
                counts.append({"level": level, **count})
            if counts:
                tables["counts"] = pd.DataFrame(counts)
                figures["counts"] = counts_by_level(tables["counts"], self.by)
        summary = {"cases": len(cases), "controls": len(controls), "genes": len(genes)}
        summary |= {name: int((genes["change"] == name).sum()) for name in ("raised", "lowered")}
        tables["genes"] = genes.reset_index(drop=True)
        return Result(tables, figures, summary, remarks, selected=samples.selecting(genes["gene"][genes["selected"]]))

    def _called(self, found: Changes, fold_change: float) -> list[str]:
        passing = [found.passing(way, fold_change, self.fdr) for way in ("raised", "lowered")]
        return np.select(passing, ["raised", "lowered"], "unchanged").tolist()

    def _by_level(
        self, samples: Samples, tissues: Tissues, paired: bool, remarks: list[str]
    ) -> Iterator[tuple[str, Changes, dict[str, float]]]:
        """A larger level finds more genes by its size alone, so each is also cut down to the size of the smallest."""
        before = dict(samples.roster.dropped)
        labels = case_levels(samples.roster, self.control, self.by or "", self.levels).read(samples.patients())
        dropped = {reason: count - before.get(reason, 0) for reason, count in samples.roster.dropped.items()}
        remarks += [f"Not counted by {self.by}, {count:,}: {reason}." for reason, count in dropped.items() if count]
        tested = tissues.patients[tissues.sides(paired)[0]]
        members = {
            name: np.intersect1d(labels.patients[labels.codes == at], tested) for at, name in enumerate(labels.names)
        }
        remarks += [
            f"Level {name} has too few cases." for name, held in members.items() if len(held) < FEWEST_ON_A_SIDE
        ]
        members = {name: held for name, held in members.items() if len(held) >= FEWEST_ON_A_SIDE}

        def among(patients: Ints) -> Changes:
            return changes(tissues[tissues.control | np.isin(tissues.patients, patients)], paired)

        def count(found: Changes, direction: Direction) -> int:
            return int(found.passing(direction, self.fold_change_within, self.fdr).sum())

        random, smallest = np.random.default_rng(0), min(map(len, members.values()), default=0)
        for name, patients in members.items():
            found = among(patients)
            draws = [count(among(random.choice(patients, smallest, replace=False)), "both") for _ in range(_DRAWS)]
            counts = {"cases": len(patients), "changed": count(found, "both"), "raised": count(found, "raised")}
            yield name, found, {**counts, "changed_at_equal_size": round(np.mean(draws))}
