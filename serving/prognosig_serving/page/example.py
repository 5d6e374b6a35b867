"""A file of made-up samples for any model. It shows the page at work, and what a file should look like."""

from prognosig_contracts.files import Upload
from prognosig_contracts.files.sources import FASTA_TYPES
from prognosig_contracts.proteins import SEQUENCE
from prognosig_contracts.spreadsheet import to_delimited
from prognosig_registry.bundle import Bundle
from prognosig_registry.scoring.synthetic import synthetic_samples
from prognosig_serving.page.views import unit_of

_SAMPLES, _CELLS, _TUMOURS = 11, 59, 3
# The last sample lacks the panel, to show a refusal.
_INCOMPLETE = "example-incomplete"


def example_file(bundle: Bundle) -> Upload:
    card, cells = bundle.card, unit_of(bundle.card) == "cell"
    samples = synthetic_samples(bundle, _CELLS if cells else _SAMPLES)
    for number, one in enumerate(samples if cells else ()):
        one.clinical.setdefault("tumour_id", f"tumour-{number % _TUMOURS + 1}")
    first = samples[0]
    if card.reads_proteins:
        records = {one.id: one.clinical[SEQUENCE] for one in samples} | {_INCOMPLETE: "MKR"}
        fasta = "".join(f">{id}\n{sequence}\n" for id, sequence in records.items())
        return Upload(fasta.encode(), FASTA_TYPES[0], "example.fasta")
    totals = ["library_size"] if first.library_size else []
    lacking = first.expression | dict.fromkeys(card.genes)
    samples.append(first.model_copy(update={"id": _INCOMPLETE, "expression": lacking}))
    rows = [
        [one.id, *one.clinical.values(), *(one.library_size for _ in totals), *map(one.expression.get, lacking)]
        for one in samples
    ]
    table = to_delimited(["sample", *first.clinical, *totals, *lacking], rows)
    return Upload(table.encode(), "text/csv", "example.csv")
