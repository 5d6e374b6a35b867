"""Each tumour's cell types, and its predominant one.

A celltype model labels the cells. Those that are unknown or refused are counted apart. The table and the plot
name tumours, so they are written with -o and never logged.
"""

from pydantic import Field

from prognosig_contracts.clinical import find_column
from prognosig_contracts.errors import InputError
from prognosig_contracts.files import read_clinical, read_expression
from prognosig_contracts.joining import clinical_rows, joined_columns
from prognosig_contracts.recipe import File
from prognosig_registry.scoring.composition import composition, tumour_column
from prognosig_registry.scoring.scorer import Scorer
from prognosig_registry.store.cache import load_bundle
from prognosig_registry.store.location import Store
from prognosig_training.analyses.base import Analysis
from prognosig_training.assembly.patients import PATIENT_COLUMNS
from prognosig_training.figures.composition import MOST_DRAWN, composition_figure
from prognosig_training.progress import Progress
from prognosig_training.result import Result

# An h5ad gives all its annotations, and a table only those that are asked for.
_USUAL_COLUMNS = ("tumour_id", "tumor_id", "orig.ident", *PATIENT_COLUMNS)


class Composition(Analysis):
    model: str = Field(title="MODEL", description="A celltype model.")
    expression: File = Field(description="The cells.")
    clinical: File = Field(default=None, description="A table with one row a cell, if the file has no obs.")
    by: str | None = Field(default=None, title="COL", description="The tumour column, if not evident.")

    def run(self, progress: Progress) -> Result:
        bundle = load_bundle(Store.from_environment(), self.model)
        card, scorer = bundle.card, Scorer(bundle)
        if card.labels is None:
            raise InputError(f"{card.name} gives a risk and no label. Name a celltype model with --model.")
        asked = [*scorer.annotations, *([self.by] if self.by else _USUAL_COLUMNS)]
        matrix = read_expression(self.expression, wanted=scorer.genes, annotations=asked)
        columns = dict(matrix.annotations)
        if self.clinical is not None:
            table = read_clinical(self.clinical, known_samples=matrix.samples)
            columns |= joined_columns(table, clinical_rows(matrix.samples, table, list(table.columns)), table.columns)
        column = find_column(self.by, columns, "the cells' annotations") if self.by else tumour_column(columns)
        predictions = scorer.respond([matrix])["predictions"]
        if all(one["status"] == "refused" for one in predictions):
            raise InputError(f"Every cell was refused. The first: {predictions[0]['notes'][0]['message']}")
        tumours = composition(
            [one.get("label") for one in predictions],
            columns[column] if column else ["all"] * len(predictions),
            card.labels,
        )

        remarks = [f"Tumours are by '{column}'." if column else "All cells are taken as one tumour; --by divides them."]
        if not card.evidence.beats_chance:
            remarks.append(f"{card.name}@{card.version} does not beat chance, so these labels cannot be relied on.")
        if len(tumours) > MOST_DRAWN:
            remarks.append(f"The plot shows the first {MOST_DRAWN} of {len(tumours):,} tumours.")
        summary = {"tumours": len(tumours)} | {key: int(tumours[key].sum()) for key in ("cells", "unknown", "refused")}
        figures = {"tumours": composition_figure(tumours)}
        return Result({}, {}, summary, remarks, per_sample={"tumours": tumours}, per_sample_figures=figures)
