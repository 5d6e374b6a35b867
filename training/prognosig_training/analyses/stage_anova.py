"""Whether markers merely follow stage.

A one-way ANOVA across stages, of the genes' mean z-score and of each gene. A patient's cells are averaged first,
because they share one stage. --where confines it to one subtype or cell type.
"""

from dataclasses import replace

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from pydantic import Field
from scipy import sparse
from scipy.stats import f_oneway, false_discovery_control

from prognosig_contracts.alignment import dense
from prognosig_contracts.errors import InputError
from prognosig_contracts.recipe import FileOrName, Names
from prognosig_contracts.tables import DenseOrSparse, Floats, Ints
from prognosig_training.analyses.base import CohortAnalysis
from prognosig_training.assembly.labels import Classes
from prognosig_training.assembly.patients import patient_column
from prognosig_training.assembly.roster import keep_one_tumour_each
from prognosig_training.figures.style import COLOURS, styled
from prognosig_training.progress import Progress
from prognosig_training.result import Result
from prognosig_training.stats.moments import moments

_FDR = 0.05


class StageAnova(CohortAnalysis):
    genes: FileOrName = Field(description="The markers: a model, MODEL:CLUSTER or a gene list.")
    stage: str = Field(default="stage", title="COL", description="The stage column.")
    levels: Names = Field(default=[], title="A,B", description="Merge or choose stages, as in I,II,III-IV.")

    def run(self, progress: Progress) -> Result:
        samples = self.samples(self.stage)
        classes = Classes(samples.roster, self.stage, self.levels, staged=True, ordered=None)
        keep_one_tumour_each(samples.roster, None)
        stages = classes.read(np.unique(samples.patients(), return_inverse=True)[1])
        is_sparse = sparse.issparse(samples.raw.values)
        if is_sparse and not patient_column(self.group, samples.roster):
            raise InputError("These look like cells, and a stage is a patient's. Name the patient column with --group.")
        matrix = replace(samples, cells=is_sparse or float(np.bincount(stages.patients).mean()) > 5).expression()
        stage_of = np.zeros(stages.patients.max() + 1, dtype=np.intp)
        stage_of[stages.patients] = stages.codes
        if (stage_of[stages.patients] != stages.codes).any():
            raise InputError(f"Some patients have samples of several stages in '{self.stage}'. Keep one with --where.")
        present = np.unique(stage_of)
        if not 1 < len(present) <= len(stage_of) - 2:
            raise InputError(
                f"There are {len(stage_of):,} patients in {len(present)} stages. An ANOVA needs two stages or more, "
                "and two patients more than stages. Loosen --where, or merge stages with --levels."
            )
        values = _patient_means(matrix.values, stages.patients)
        summary = moments(values)
        genes = np.flatnonzero(summary.varying)
        if not len(genes):
            raise InputError("None of the genes varies between these patients. Check --genes and --where.")
        scores = np.nan_to_num((values[:, genes] - summary.mean[genes]) / summary.deviation[genes])
        scores = np.c_[scores.mean(axis=1), scores]
        groups = {stages.names[code]: scores[stage_of == code] for code in present}
        test = f_oneway(*groups.values())
        between = sum(len(own) * own.mean(axis=0) ** 2 for own in groups.values())
        explained = between / (scores**2).sum(axis=0)
        by_gene = pd.DataFrame(
            {
                "gene": [matrix.features[gene] for gene in genes.tolist()],
                "f_statistic": test.statistic[1:],
                "p_value": test.pvalue[1:],
                "q_value": false_discovery_control(test.pvalue[1:]),
                "variance_explained": explained[1:],
            }
        ).sort_values(["p_value", "gene"], ignore_index=True)
        by_stage = [(name, len(own), own[:, 0].mean()) for name, own in groups.items()]
        overall = {
            "patients": len(stage_of),
            "genes": len(genes),
            "p_value": float(test.pvalue[0]),
            "variance_explained": float(explained[0]),
            "genes_following_stage": int((by_gene["q_value"] < _FDR).sum()),
        }
        title = f"Stage explains {explained[0]:.1%} of the variance (ANOVA p = {test.pvalue[0]:.2g})"
        return Result(
            {"stages": pd.DataFrame(by_stage, columns=["stage", "patients", "mean_score"]), "genes": by_gene},
            {"stages": _boxes({name: own[:, 0] for name, own in groups.items()}, title, len(genes))},
            overall,
            samples.remarks(),
        )


def _patient_means(values: DenseOrSparse, patients: Ints) -> Floats:
    shares = 1 / np.bincount(patients)[patients]
    return dense(sparse.csr_array((shares, (patients, np.arange(len(patients))))) @ values)


def _boxes(groups: dict[str, Floats], title: str, genes: int) -> Figure:
    with styled(6.5, 4.5) as figure:
        axes = figure.subplots()
        labels = [f"{name[:20]}\n{len(own):,} patients" for name, own in groups.items()]
        axes.boxplot(list(groups.values()), tick_labels=labels, showfliers=False, medianprops={"color": COLOURS[0]})
        axes.set(title=title, xlabel="Stage", ylabel=f"Mean z-score of {genes:,} genes")
    return figure
