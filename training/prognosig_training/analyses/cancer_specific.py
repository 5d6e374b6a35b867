"""Genes that are raised in one cancer type and in few others.

Each type's tumours are tested against its normals, as in `analyze differential`.
"""

import numpy as np
import pandas as pd
from pydantic import Field

from prognosig_training.analyses._options import Control, Fdr, FoldChange
from prognosig_training.analyses.base import CohortAnalysis
from prognosig_training.assembly.tissues import cancer_types, column_of
from prognosig_training.figures.genes import fold_change_map
from prognosig_training.progress import Progress
from prognosig_training.result import Result
from prognosig_training.stats.selection import FDR, FOLD_CHANGE, MAX_OTHERS, changes_by_kind, specific

_SHOWN = 30


class CancerSpecific(CohortAnalysis):
    cancer: str = Field(title="COL=VALUE", description="The cancer of interest, such as cancer_type=BRCA.")
    control: Control = None
    max_others: int = Field(default=MAX_OTHERS, ge=0, description="In how many other types a gene may be raised.")
    fold_change: FoldChange = FOLD_CHANGE
    fdr: Fdr = FDR

    def run(self, progress: Progress) -> Result:
        samples = self.samples(column_of(self.cancer), column_of(self.control))
        samples.check_fold_change(self.fold_change)
        design = cancer_types(samples, self.control, self.cancer)
        by_kind, target = changes_by_kind(design.tissues), design.names[design.target]
        named = {design.names[kind]: found for kind, found in by_kind.items()}
        raised = pd.DataFrame({name: one.passing("raised", self.fold_change, self.fdr) for name, one in named.items()})
        others = raised.drop(columns=target)
        columns = {
            "gene": design.genes,
            **vars(named[target]),
            "other_types": others.sum(axis=1),
            "also_raised_in": [", ".join(others.columns[row]) for row in others.to_numpy()],
            "selected": specific(by_kind, design.target, self.max_others, self.fold_change, self.fdr),
        }
        genes = pd.DataFrame(columns).sort_values(["selected", "log2_fold_change"], ascending=False)
        chosen = genes[genes["selected"]]
        tumours = [len(design.tissues[design.tissues.kinds == kind].sides()[0]) for kind in by_kind]
        types = pd.DataFrame({"type": list(named), "tumours": tumours, "raised": raised.sum().to_numpy()})
        shown = (chosen if len(chosen) else genes).head(_SHOWN)
        changes = {name: named[name].log2_fold_change[np.array(shown.index)] for name in (target, *others.columns)}
        title = f"The {len(shown)} most raised of {len(chosen):,} genes specific to {target}"
        return Result(
            {"genes": genes.reset_index(drop=True), "types": types},
            {
                "genes": fold_change_map(
                    pd.DataFrame(changes, shown["gene"]), title if len(chosen) else "No gene is specific"
                )
            },
            {"types": len(named), "genes": len(genes), "raised": int(raised[target].sum()), "specific": len(chosen)},
            samples.remarks(),
            selected=samples.selecting(chosen["gene"]),
        )
