"""The gene sets and published panels that ship with the package. A panel is one file in `panels/`."""

from pathlib import Path

from prognosig_contracts.files import Source, read_gene_sets

_FOLDER = Path(__file__).parent
HALLMARK = "hallmark"


def gene_sets(source: Source = HALLMARK) -> dict[str, list[str]]:
    """The sets of a GMT file, or of the built-in collection."""
    built_in = isinstance(source, str) and source.casefold() == HALLMARK
    return read_gene_sets(_FOLDER / "hallmark.gmt.gz" if built_in else source)


def panels() -> dict[str, Path]:
    return {path.stem: path for path in sorted((_FOLDER / "panels").glob("*.txt"))}
