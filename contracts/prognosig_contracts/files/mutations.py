"""MAF files, and tables like them: one row a mutation, with its gene and its tumour."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from ..errors import InputError, some
from .cells import MISSING
from .columns import SAMPLE_ID, SYMBOL, first_named, is_named
from .delimited import TextGrid
from .formats import open_data
from .grid import Grid
from .sources import Source

_CLASS = ("variantclassification", "mutationtype", "(one)?consequence|effect")
_PROTEIN = ("hgvspshort", "proteinchange|aminoacidchange|aachange|hgvsp")
# The classes of the MAF specification, and the Sequence Ontology's terms for them.
_CHANGES_PROTEIN = (
    "(missense|nonsense|nonstop|nonsynonymous|frameshift|inframe|splice(site|acceptor|donor)|proteinaltering).*"
    "|translationstartsite|stop(gain|gained|loss|lost)|start(loss|lost|codon.*)|(disruptive|conservative)inframe.*"
    "|denovostart.*|stopcodon(del|ins)|nonframeshift.*|splicing|indel|fusion"
)
_LEAVES_PROTEIN = (
    "silent|synonymous.*|intron.*|igr|intergenic.*|[35](prime)?(utr|flank).*|(linc|nc)?rna|noncoding.*"
    "|spliceregion.*|targetedregion|(up|down)stream.*|(start|stop)retained.*|maturemirna.*"
)
# One cell may list several changes.
_SYNONYMOUS = re.compile(r"(?:(?:p\.)?\(?(?:([A-Za-z*]+)\d+(?:\1|=|%3D)|=)\)?[ ,;]+)+")
_SEQUENCED = "#sequenced_samples:"


@dataclass(frozen=True)
class Alterations:
    """`samples` are all that are known to have been tested. `altered` gives each gene's samples, if it has any."""

    samples: Sequence[str]
    altered: Mapping[str, Sequence[str]]
    remarks: Sequence[str] = ()


def read_mutations(source: Source) -> Alterations:
    """Only mutations that change a protein count, but any mutation shows that its sample was sequenced."""
    with open_data(source, "mut|maf|variant") as grid:
        header = grid.header if isinstance(grid, Grid) else []
        gene, sample = first_named(header, SYMBOL), first_named(header, ("tumou?rsamplebarcode", *SAMPLE_ID))
        if not isinstance(grid, Grid) or gene is None or sample is None:
            raise InputError(f"{grid.name} is not a MAF file. It needs columns Hugo_Symbol and Tumor_Sample_Barcode.")
        wanted = [gene, sample, first_named(header, _CLASS), first_named(header, _PROTEIN)]
        present = sorted({column for column in wanted if column is not None})
        columns = dict(zip(present, grid.text(present, range(grid.height)), strict=True))
        genes, samples, classes, proteins = ([""] * grid.height if at is None else columns[at] for at in wanted)
        if not samples:
            raise InputError(f"{grid.name} has a header but no mutations. Check that it was saved whole.")
        if nameless := [row for row, name in enumerate(samples) if name.lower() in MISSING]:
            raise InputError(f"{grid.name}: {grid.place(nameless[0])} names no sample. Fill it in, or remove it.")
        if all(name.lower() in MISSING for name in genes):
            raise InputError(f"{grid.name}: the column '{header[gene]}' names no gene. Fill it with their symbols.")
        declared = _declared_samples(grid)
    meaning = _meanings(grid.name, set(classes))
    altered: dict[str, list[str]] = {}
    silent = 0
    for name, tumour, kind, protein in zip(genes, samples, classes, proteins, strict=True):
        if not (meaning[kind] if kind in meaning else not _SYNONYMOUS.fullmatch(f"{protein} ")):
            silent += 1
        elif name.lower() not in MISSING:
            altered.setdefault(name, []).append(tumour)
    remarks = [f"{silent:,} of {len(genes):,} mutations are silent or non-coding, and do not count."] if silent else []
    if unclassed := sum(kind not in meaning for kind in classes):
        remarks.append(f"{unclassed:,} mutations have no class. They count unless their protein change is silent.")
    return Alterations(list(dict.fromkeys([*samples, *declared])), altered, remarks)


def _meanings(name: str, classes: set[str]) -> dict[str, bool]:
    """Whether each class changes a protein. Of several terms, the first is the most severe."""
    terms = {kind: re.split("[,;&]", kind)[0] for kind in classes if kind.lower() not in {*MISSING, "unknown"}}
    if unknown := sorted(kind for kind, term in terms.items() if not is_named(term, _CHANGES_PROTEIN, _LEAVES_PROTEIN)):
        raise InputError(
            f"{name} has mutations of class {some(map(repr, unknown))}, which may or may not change a protein. "
            "Use the classes of the MAF format, such as Missense_Mutation or Silent."
        )
    return {kind: is_named(term, _CHANGES_PROTEIN) for kind, term in terms.items()}


def _declared_samples(grid: Grid) -> list[str]:
    """cBioPortal's files may list, above the header, every sample that was sequenced."""
    lines = [" ".join(cells) for cells in grid.preamble()] if isinstance(grid, TextGrid) else []
    return [name for line in lines if line.startswith(_SEQUENCED) for name in line.removeprefix(_SEQUENCED).split()]
