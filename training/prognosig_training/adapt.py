"""Mapping a model to a new platform: each gene's centre and spread are learnt again from unlabelled samples."""

from dataclasses import dataclass, replace

import numpy as np

from prognosig_contracts.alignment import Gather
from prognosig_contracts.card import Adaptation
from prognosig_contracts.errors import InputError
from prognosig_contracts.evidence import Evidence
from prognosig_contracts.files import Source, digest, read_clinical, read_expression
from prognosig_contracts.files.orientation import Orientation
from prognosig_contracts.genes import find_features
from prognosig_contracts.recipe import check_name
from prognosig_contracts.tables import Floats, Matrix
from prognosig_registry.bundle import Bundle
from prognosig_registry.frozen import Limits, Profile, RiskHead, Scoring, Transform
from prognosig_registry.scoring.panel import LIMITS_ON_MISSING, PanelChecker
from prognosig_registry.scoring.transforms import standardised
from prognosig_training.assembly.classes import is_mirna
from prognosig_training.assembly.expression import layer_names, one_matrix
from prognosig_training.assembly.inputs import check_rereadable, roster_of
from prognosig_training.assembly.reference import (
    check_correlations,
    check_size,
    effective_size,
    matching_weights,
    strays,
)
from prognosig_training.assembly.roster import drop_unmeasured, keep_one_tumour_each
from prognosig_training.assembly.scale import fit_transform
from prognosig_training.export.bundle import input_scale, library_versions, now
from prognosig_training.export.profile import with_limits
from prognosig_training.splits import evenly_spaced

_MOST_LEFT_OUT = 200
# A few dozen samples show less of the tail than a training cohort does.
_MARGIN = 1.7


@dataclass(frozen=True)
class Reference:
    """Samples of the new platform, and how they relate to the training cohort's case mix."""

    expression: Source | list[Source]
    clinical: Source | None = None
    match: str | None = None
    same_case_mix: bool = False
    genes_in: Orientation | None = None
    probes: Source | None = None

    @property
    def layers(self) -> list[Source]:
        return self.expression if isinstance(self.expression, list) else [self.expression]


def adapt(parent: Bundle, reference: Reference, name: str) -> Bundle:
    _check_request(parent, reference, name)
    card, scoring = parent.card, parent.scoring
    matrix = _read(reference, layered=bool(scoring.transform.layers))
    table = None if reference.clinical is None else read_clinical(reference.clinical, known_samples=matrix.samples)
    if reference.match and table is None and not matrix.annotations:
        raise InputError(f"--match needs the reference's '{reference.match}' values. Give them with --clinical FILE.")
    roster = roster_of(matrix, table if reference.match else None, [reference.match or ""])
    drop_unmeasured(roster, matrix)
    keep_one_tumour_each(roster, None)
    check_size(roster)
    # A stray sample would distort the mapping, and the transform if it is on another scale.
    roster.keep(~strays(_on_model_scale(matrix.take(roster.rows), scoring)[1]), "unlike the other reference samples")
    weights = matching_weights(roster, card, reference.match) if reference.match else np.ones(len(roster.rows))
    check_size(roster)
    transform, values = _on_model_scale(matrix.take(roster.rows), scoring)
    centre, spread = _centre_and_spread(values, weights, np.array(scoring.profile.spread))
    profile = scoring.profile.model_copy(
        update={"centre": [None if np.isnan(one) else one for one in centre.tolist()], "spread": spread.tolist()}
    )
    coverage = PanelChecker(profile, transform).coverage((~np.isnan(centre)).tobytes())
    if not coverage.enough:
        raise InputError(
            f"The reference lacks too much of the model. {coverage.describe(profile.panel_size)} {LIMITS_ON_MISSING} "
            f"Train again on the genes that both cohorts share, by adding `--genes REFERENCE_FILE` to the "
            f"`prognosig train` command that made {card.name}, and adapt that model."
        )
    check_correlations(scoring.profile, standardised(values, centre, spread))
    profile = _with_limits(profile, scoring.profile, transform, values, weights)

    # The parent's baseline hazard belongs to its own patients, so no absolute probability carries over.
    head = (
        scoring.head.model_copy(update={"horizons": [], "strata": [], "competing": None})
        if isinstance(scoring.head, RiskHead)
        else scoring.head
    )
    adaptation = Adaptation(
        parent=f"{card.name}@{card.version}",
        parent_evidence=card.evidence,
        reference_samples=len(weights),
        effective_samples=round(effective_size(weights), 1),
        matched_on=reference.match,
        reference_checksum="+".join(map(digest, reference.layers)),
        dropped=roster.dropped,
        genes_absent=coverage.missing,
    )
    adapted: dict[str, object] = {
        "name": name,
        "version": None,
        "aliases": [],
        "validations": [],
        "stratum": None,
        "input": input_scale(transform, profile, matrix),
        "evidence": Evidence(scheme="not yet validated on this platform", samples=0, beats_chance=False, metrics={}),
        "adaptation": adaptation,
        "libraries": library_versions(),
        "created": now(),
    }
    return replace(
        parent,
        card=card.model_copy(update=adapted),
        scoring=scoring.model_copy(update={"transform": transform, "profile": profile, "head": head, "stratum": None}),
    )


def _read(reference: Reference, *, layered: bool) -> Matrix:
    if not reference.layers:
        raise InputError("There is no reference. Give the new platform's samples with --reference FILE.")
    check_rereadable(*reference.layers)
    files = [read_expression(one, genes_in=reference.genes_in, probes=reference.probes) for one in reference.layers]
    matrix = one_matrix(files, [])
    if layered and len(files) == 1:
        parts = [[name for name in matrix.features if is_mirna(name) == wanted] for wanted in (False, True)]
        return replace(matrix, layers=layer_names(parts) if all(parts) else {})
    return matrix


def _check_request(parent: Bundle, reference: Reference, name: str) -> None:
    card = parent.card
    if check_name(name) == card.name:
        raise InputError(f"An adapted model takes other input than '{name}' does, so give it a name of its own.")
    if card.adaptation:
        raise InputError(f"{card.name} is already adapted. Adapt its parent, {card.adaptation.parent}, instead.")
    if card.reads_proteins:
        raise InputError("A protein's sequence is the same on every platform. Score it with the model as it is.")
    if parent.scoring.profile.limits is None:
        raise InputError("Cell models normalise each cell on its own, and are not adapted. Score the cells directly.")
    if reference.same_case_mix == (reference.match is not None):
        raise InputError(
            "A reference with another mix of patients than the training cohort shifts every answer. Give either "
            "--clinical FILE --match COL, to reweight it to the training mix, or --same-case-mix, if it already has it."
        )


def _on_model_scale(matrix: Matrix, scoring: Scoring) -> tuple[Transform, Floats]:
    """The reference's own transform, and its values of the model's genes after it."""
    ranks = scoring.transform.name == "rank"
    basis = [found[0] for found in find_features(scoring.transform.basis if ranks else [], matrix.features) if found]
    transform, transformed = fit_transform(
        matrix, "rank" if ranks else "auto", cells=False, rank_among=np.array(basis, dtype=np.intp)
    )
    genes = scoring.profile.genes
    return transform.reading(genes), Gather(find_features(genes, matrix.features)).all(transformed)


def _centre_and_spread(values: Floats, weights: Floats, parent_spread: Floats) -> tuple[Floats, Floats]:
    """The centre is NaN for a gene that the platform lacks, mostly misses or shows no variation in."""
    measured = ~np.isnan(values)
    share = weights[:, None] * measured
    share /= np.maximum(share.sum(axis=0), 1e-300)
    filled = np.nan_to_num(values)
    centre = (share * filled).sum(axis=0)
    spread = np.sqrt((share * (filled - centre) ** 2).sum(axis=0) / np.maximum(1 - (share**2).sum(axis=0), 1e-9))
    usable = (measured.mean(axis=0) >= 0.5) & (spread > 1e-7 * np.abs(centre)) & (spread > 0)
    return np.where(usable, centre, np.nan), np.where(usable, spread, parent_spread)


def _with_limits(profile: Profile, parent: Profile, transform: Transform, values: Floats, weights: Floats) -> Profile:
    """The platform's own noise may exceed the parent's, so each reference sample in turn is judged by the rest."""
    loadings, noise = np.array(parent.loadings), np.array(parent.noise)
    absent = np.isnan(np.array(profile.centre, dtype=float))
    held_out = []
    for row in evenly_spaced(len(values), _MOST_LEFT_OUT):
        centre, spread = _centre_and_spread(np.delete(values, row, 0), np.delete(weights, row), np.array(parent.spread))
        held_out.append(
            (loadings, noise, spread, standardised(values[[row]], np.where(absent, np.nan, centre), spread))
        )
    own, kinds = with_limits(profile, transform, held_out, _MARGIN), ("limits", "limits_without_anchors")
    overall = [getattr(parent, kind) for kind in kinds]
    layer_limits = {
        layer: tuple(map(_wider, limits, parent.layer_limits.get(layer, overall), strict=True))
        for layer, limits in own.layer_limits.items()
    }
    widened = {kind: _wider(getattr(own, kind), getattr(parent, kind)) for kind in kinds}
    return profile.model_copy(update=widened | {"layer_limits": layer_limits})


def _wider(one: Limits, other: Limits) -> Limits:
    return Limits(**{key: max(getattr(other, key), value) for key, value in one})
