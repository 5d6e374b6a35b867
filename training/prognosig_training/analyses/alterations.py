"""Survival of patients with and without an alteration in the top genes.

An alteration is a mutation that changes a protein (--maf), or an amplification or deep deletion (--gistic).
The genes are taken in the order of their list; a celltype model's are in order of AUC.
"""

from collections.abc import Mapping, Sequence
from typing import Annotated, Any, ClassVar, Self

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from pydantic import BeforeValidator, Field, PositiveInt, model_validator
from scipy.special import ndtri

from prognosig_contracts.errors import InputError, counted, some
from prognosig_contracts.files import read_clinical
from prognosig_contracts.files.gistic import read_gistic
from prognosig_contracts.files.mutations import read_mutations
from prognosig_contracts.recipe import Conditions, File, FileOrName, Files, GeneOptions, Names, TimeUnit, as_list
from prognosig_contracts.tables import Flags
from prognosig_registry.store.location import Store
from prognosig_training.analyses.base import Analysis
from prognosig_training.assembly.alterations import Tested
from prognosig_training.assembly.gene_list import listed_genes
from prognosig_training.assembly.survival import FollowUp, endpoint_of
from prognosig_training.cohort import Survival
from prognosig_training.figures.style import styled
from prognosig_training.figures.survival import draw_kaplan_meier
from prognosig_training.progress import Progress
from prognosig_training.result import Result
from prognosig_training.stats.cox import fit_cox
from prognosig_training.stats.curves import log_rank

_FEWEST_IN_A_GROUP = 5


class AlterationSurvival(Analysis, GeneOptions):
    competing: ClassVar[None] = None

    genes: FileOrName = Field(description="A celltype model, MODEL:CLUSTER, or a list with the best gene first.")
    clinical: File = Field(description="A table with each patient's follow-up.")
    time: str = Field(title="COL", description="Follow-up time.")
    event: str = Field(title="COL", description="Whether the event happened.")
    maf: File = Field(default=None, description="Mutations, one a row.")
    gistic: Files = Field(default=[], description="GISTIC's folder, its all_lesions file, or calls by gene.")
    top: Annotated[list[PositiveInt], BeforeValidator(as_list)] = Field(
        default=[25, 50, 100], max_length=8, title="N,N", description="How many genes. The whole list is tested too."
    )
    shallow: bool = Field(default=False, description="Count low-level gains and losses too.")
    all_sequenced: bool = Field(default=False, description="Patients absent from the MAF file have no mutation.")
    where: Conditions = Field(default=[], description="Keep these patients; also COL!=VALUE.")
    time_unit: TimeUnit | None = Field(default=None, description="Needed unless the column's name says it.")
    event_values: Names = Field(default=[], title="VALUE,VALUE", description="The statuses that are events.")
    endpoint: str | None = Field(default=None, max_length=200, description="What the event is called.")

    @model_validator(mode="after")
    def _has_alterations(self) -> Self:
        if self.maf is None and not self.gistic:
            raise ValueError("give the alterations with --maf, --gistic or both")
        return self

    def run(self, progress: Progress) -> Result:
        listed = listed_genes(self, Store.from_environment())
        assert listed
        genes = list(dict.fromkeys(listed.genes))
        kinds = {"mutation": read_mutations(self.maf)} if self.maf is not None else {}
        kinds |= {"copy_number": read_gistic(self.gistic, shallow=self.shallow)} if self.gistic else {}
        table = read_clinical(self.clinical, known_samples=[id for kind in kinds.values() for id in kind.samples])
        tested = Tested(table, kinds, self.where, [self.time, self.event], all_sequenced=self.all_sequenced)
        survival = FollowUp(tested.roster, self).read(np.arange(len(tested.roster.rows)))

        by_kind = tested.altered(genes)
        either = np.logical_or.reduce(list(by_kind.values()))
        if not either.any():
            raise InputError(
                f"None of these patients has an alteration in any of the genes ({some(genes)}). "
                "Check that the files cover them: a targeted panel may not."
            )
        remarks, tops = tested.remarks(), sorted({min(top, len(genes)) for top in self.top} | {len(genes)})
        if listed.model and not listed.model.clusters:
            tops = [len(genes)]
            remarks.append(f"The genes of {listed.model.name} have no ranking, so only the whole list is tested.")
        if 2 * (seen := either.any(axis=1).sum()) < len(genes):
            remarks.append(
                f"Alterations were found in only {seen:,} of {len(genes):,} genes; the rest may be untested."
            )
        groups = {top: either[:top].any(axis=0) for top in tops}
        rows = [
            {"top": top, "genes_altered": int(either[:top].any(axis=1).sum())} | _compared(survival, altered)
            for top, altered in groups.items()
        ]
        if untested := [row["top"] for row in rows if np.isnan(row["p_value"])]:
            remarks.append(f"Not tested, with under {_FEWEST_IN_A_GROUP} patients in a group: top {some(untested)}.")
        counts = {f"patients_{kind}": own.sum(axis=1) for kind, own in by_kind.items()}
        by_gene = pd.DataFrame({"rank": np.arange(len(genes)) + 1, "gene": genes, **counts})
        summary = {"patients": len(survival.years), "events": int(survival.event.sum()), "genes": len(genes)}
        summary |= {f"p_value_top_{row['top']}": row["p_value"] for row in rows if row["top"] not in untested}
        figure = _curves(survival, groups, rows, self.endpoint or endpoint_of(self.event))
        return Result({"survival": pd.DataFrame(rows), "genes": by_gene}, {"survival": figure}, summary, remarks)


def _compared(survival: Survival, altered: Flags) -> dict[str, Any]:
    """The hazard ratio is that of altered to unaltered patients, and the p-value is the log-rank test's."""
    ratios, p_value = np.full(3, np.nan), np.nan
    if min(altered.sum(), (~altered).sum()) >= _FEWEST_IN_A_GROUP:
        p_value = log_rank(survival.years, survival.event, altered.astype(np.intp)).p_value
        fit = fit_cox(altered[:, None].astype(float), survival.years, survival.event)
        if not fit.unbounded[0]:
            ratios = np.exp(fit.coefficients + ndtri([0.5, 0.025, 0.975]) * fit.standard_errors)
    return {
        "altered": int(altered.sum()),
        "altered_events": int(survival.event[altered].sum()),
        "unaltered": int((~altered).sum()),
        "unaltered_events": int(survival.event[~altered].sum()),
        **dict(zip(("hazard_ratio", "lower", "upper"), ratios.tolist(), strict=True)),
        "p_value": p_value,
    }


def _curves(survival: Survival, groups: Mapping[int, Flags], rows: Sequence[dict[str, Any]], endpoint: str) -> Figure:
    across, down = min(len(groups), 2), (len(groups) + 1) // 2
    with styled(6.5 * across, 4.8 * down) as figure:
        panels = figure.subfigures(down, across, squeeze=False).flat
        for panel, altered, row in zip(panels, groups.values(), rows, strict=False):
            members = {"Unaltered": ~altered, "Altered": altered}
            test = "too few in a group to test" if np.isnan(row["p_value"]) else f"log-rank p = {row['p_value']:.2g}"
            axes = draw_kaplan_meier(panel, survival.years, survival.event, members, endpoint)
            axes.set_title(f"Top {counted(row['top'], 'gene')}: {test}")
    return figure
