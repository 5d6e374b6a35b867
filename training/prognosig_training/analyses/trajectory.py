"""Single cells in the order of a process, and their genes ranked along it.

Imputes the cells, finds a pseudotime, and scores each gene by its spread (mad), how sharply it switches (sde) and
its place in the lagged network (net). `train scprognosis --set ranking=FILE` takes the table of genes.
"""

import pandas as pd
from pydantic import Field

from prognosig_contracts.errors import some
from prognosig_contracts.recipe import FileOrName, GeneOptions
from prognosig_registry.store.location import Store
from prognosig_training.analyses.base import CohortAnalysis
from prognosig_training.assembly.gene_list import listed_genes
from prognosig_training.figures.trajectory import bins_figure, hubs_figure
from prognosig_training.progress import Progress
from prognosig_training.result import Result
from prognosig_training.trajectory.cache import course_of
from prognosig_training.trajectory.course import BINS
from prognosig_training.trajectory.options import TrajectoryOptions

_LEADING, _MOST_DRAWN = 10, 60


class Trajectory(CohortAnalysis, TrajectoryOptions):
    signature: FileOrName = Field(default=None, description="Genes to draw: a list, a built-in panel or a model.")
    seed: int = Field(default=0, ge=0, lt=2**32, description="Of Wanderlust's graphs and the permutations.")

    def run(self, progress: Progress) -> Result:
        listed = listed_genes(GeneOptions(genes=self.signature), Store.from_environment())
        course = course_of(self, self, self.seed, progress)
        genes, edges = pd.DataFrame(course.genes), pd.DataFrame(course.hub_edges)
        wanted = listed.genes[:_MOST_DRAWN] if listed else list(genes["gene"][:_LEADING])
        markers, (drawn, absent) = course.along(course.markers)[0], course.along(wanted)
        remarks = course.remarks + [f"Not drawn, as absent or constant in the cells: {some(absent)}."] * bool(absent)
        if listed and len(listed.genes) > _MOST_DRAWN:
            remarks.append(f"The first {_MOST_DRAWN} of the signature's {len(listed.genes):,} genes are drawn.")
        figures = {}
        if markers or drawn:
            title = "Signature" if listed else "Leading genes, with equal weights"
            figures["bins"] = bins_figure({"Markers": markers, title: drawn})
        if course.hubs:
            figures["hubs"] = hubs_figure(genes.set_index("gene").loc[course.hubs].reset_index(), edges, len(genes))
        rows = [[gene, *means] for gene, means in (markers | drawn).items()]
        bins = pd.DataFrame(rows, columns=["gene", *(f"bin_{number + 1}" for number in range(BINS))])
        tables = {"genes": genes, "bins": bins, "hub_edges": edges}
        return Result(tables, figures, course.summary, remarks, per_sample={"cells": pd.DataFrame(course.cells)})
