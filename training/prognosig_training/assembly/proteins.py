"""Reads a FASTA file and its labels into a Cohort. A family of homologues takes the place of a patient."""

from collections.abc import Sequence

import numpy as np

from prognosig_contracts.card import TrainingData
from prognosig_contracts.clinical import category_key, find_column, is_recorded
from prognosig_contracts.errors import InputError, some
from prognosig_contracts.files import digest, read_clinical, read_expression
from prognosig_contracts.genes import find_features
from prognosig_contracts.proteins import GENE, SEQUENCE, fault_of
from prognosig_contracts.proteins.features import FEATURES, feature_values
from prognosig_contracts.recipe import Recipe
from prognosig_contracts.tables import Matrix
from prognosig_registry.frozen import Transform
from prognosig_training.assembly.inputs import check_rereadable
from prognosig_training.assembly.labels import Classes
from prognosig_training.assembly.patients import NO_GROUP, linked
from prognosig_training.assembly.roster import Roster, matching
from prognosig_training.cohort import Cohort, Context, Features
from prognosig_training.stats.homology import families

MIN_FAMILIES = 20
# The search for homologues compares every protein with every other.
MAX_RESIDUES = 60_000_000
_NOT_FOR_PROTEINS = ("genes", "reaches", "probes", "genes_in")


def proteins_of(recipe: Recipe) -> Matrix:
    if len(recipe.expression) > 1:
        raise InputError("`secretome` trains on one FASTA file. Join the files into one.")
    check_rereadable(*recipe.expression, recipe.clinical)
    return read_expression(recipe.expression[0], annotations=[SEQUENCE])


def genes_of(proteins: Matrix) -> list[str]:
    return [gene or name for gene, name in zip(proteins.annotations[GENE], proteins.samples, strict=True)]


def assemble_proteins(recipe: Recipe, positive: Sequence[str]) -> Cohort:
    """With `positive` values, the classes are `yes` for those and `no` for every other protein of the file."""
    for option in _NOT_FOR_PROTEINS:
        if getattr(recipe, option) is not None:
            raise InputError(f"`secretome` takes no --{option.replace('_', '-')}. Choose proteins with --where.")
    if recipe.clinical is None:
        raise InputError("`secretome` needs a table of labels, one row a protein or gene. Give it with --clinical.")
    proteins = proteins_of(recipe)
    roster, label = _labelled(proteins, recipe, positive)
    for condition in recipe.where:
        roster.keep(matching(roster, condition, staged=False), f"excluded by --where {condition}")
    texts, genes = proteins.annotations[SEQUENCE], genes_of(proteins)
    notes = [fault_of(texts[row]) for row in roster.rows]
    if faults := [f"{name}: {note['message']}" for name, note in zip(roster.ids, notes, strict=True) if note]:
        if len(faults) > len(roster.rows) / 2:
            raise InputError(f"Most sequences of {proteins.source} cannot be used. {faults[0]}")
        roster.keep([not note for note in notes], "not a whole protein sequence")
        roster.remarks.append(f"The first such sequence is {faults[0]}")
    classes = Classes(roster, label, recipe.levels, staged=False, ordered=False)
    classes.drop_rare()
    sequences = [texts[row] or "" for row in roster.rows]
    if sum(map(len, sequences)) > MAX_RESIDUES:
        raise InputError(f"The proteins have over {MAX_RESIDUES:,} residues in all. Keep one isoform of each gene.")
    links: list[Sequence[object]] = [families(sequences).tolist(), sequences, [genes[row] for row in roster.rows]]
    if recipe.group and recipe.group.casefold() != NO_GROUP:
        links.append(roster.cells(recipe.group))
    family = linked(links)
    sizes = np.bincount(family)
    if len(sizes) < MIN_FAMILIES:
        raise InputError(f"The proteins form {len(sizes)} families, and {MIN_FAMILIES} are needed. Add unrelated ones.")
    roster.remarks.append(f"{len(sizes):,} families of homologues, the largest of {sizes.max():,}, each in one fold.")
    values, no_terms = feature_values(sequences), np.empty((len(sequences), 0))
    return Cohort(
        raw=Matrix(roster.ids, FEATURES, values, {SEQUENCE: sequences}, proteins.source),
        transformed=values,
        transform=Transform(name="none", units="protein", whole_numbers=False, lowest=0, highest=0),
        features=Features(values, np.arange(len(FEATURES)), no_terms),
        covariates=[],
        outcome=classes.read(family),
        endpoint=recipe.endpoint or label,
        patients_known=True,
        patient_ids=roster.ids,
        cells=False,
        context=Context([], no_terms),
        data=TrainingData(
            checksums={"expression": digest(recipe.expression[0]), "clinical": digest(recipe.clinical)},
            samples_read=len(proteins.samples),
            dropped=roster.dropped,
            candidate_genes=len(FEATURES),
            remarks=roster.remarks,
            case_mix={},
        ),
    )


def _labelled(proteins: Matrix, recipe: Recipe, positive: Sequence[str]) -> tuple[Roster, str]:
    """The proteins with their rows of the table, and the label's column."""
    # A table may name a protein by its id, by the accession in `sp|P02768|ALBU_HUMAN`, or by its gene.
    accessions = [name.split("|")[1] if "|" in name else name for name in proteins.samples]
    namings = list(dict.fromkeys(map(tuple, (proteins.samples, accessions, genes_of(proteins)))))
    table = read_clinical(recipe.clinical, known_samples=[name for names in namings for name in names])
    matches = max((find_features(names, table.ids) for names in namings), key=lambda rows: sum(map(bool, rows)))
    if not any(matches):
        raise InputError(
            f"No id is shared by {proteins.source} ({some(proteins.samples, 3)}) and {table.source} "
            f"({some(table.ids, 3)}). Name the proteins alike in both, by id, accession or gene."
        )
    label = find_column(recipe.label or "", table.columns, table.source)
    columns = {name: [cells[rows[0]] if rows else None for rows in matches] for name, cells in table.columns.items()}
    cells = table.columns[label]
    keys = {cell: category_key(cell) for cell in sorted(set(filter(None, cells))) if is_recorded(cell)}
    # For each protein, its rows' distinct labels, each in one spelling.
    found = [{keys[cell]: cell for row in rows if (cell := cells[row] or "") in keys} for rows in matches]
    roster = Roster(proteins.samples, columns, table.source)
    if positive:
        for value in positive:
            if category_key(value) not in keys.values():
                raise InputError(f"No row has {label}={value}. Its values are: {some(keys, 20)}.")
        label, wanted = f"{label}={','.join(positive)}", set(map(category_key, positive))
        columns[label] = [
            "yes" if wanted & own.keys() else "no" if own or not rows else None
            for own, rows in zip(found, matches, strict=True)
        ]
        if unlisted := matches.count([]):
            roster.remarks.append(f"{unlisted:,} proteins have no row in the table of labels, and count as 'no'.")
    else:
        columns[label] = [next(iter(own.values()), None) for own in found]
        roster.keep([matches[row] for row in roster.rows], "no row in the table of labels")
        roster.keep([len(found[row]) < 2 for row in roster.rows], f"its rows disagree on {label}")
    if unused := len(table.ids) - len({row for rows in matches for row in rows}):
        roster.remarks.append(f"{unused:,} rows of the table of labels match no protein.")
    return roster, label
