"""Checks each sample against the training distribution, and completes its panel."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from prognosig_contracts.errors import some
from prognosig_contracts.predictions import Note
from prognosig_contracts.tables import Floats, Ints
from prognosig_registry.frozen import Limits, Profile, Transform
from prognosig_registry.scoring.diagnosis import has_levels, level_agreement, likely_cause, wrong_units
from prognosig_registry.scoring.gaussian import Conditional, by_measured_genes
from prognosig_registry.scoring.inputs import InputPlan, Inputs
from prognosig_registry.scoring.notes import Ledger
from prognosig_registry.scoring.novelty import NoveltyChecker
from prognosig_registry.scoring.transforms import standardised

MAX_LOST_VARIANCE = 0.10
MAX_MISSING_SHARE = 1 / 3
LIMITS_ON_MISSING = f"The limits are a third of the genes and {MAX_LOST_VARIANCE:.0%} of the variance."
_MOST_ANCHORS = 0.8
_LEAST_RANK_AGREEMENT = 0.55
_RANK_LENIENCY = np.array([3, np.inf, np.inf, 1.5])
_ABSURD = 1e15


@dataclass(frozen=True)
class Coverage:
    """What follows from one set of measured genes."""

    conditional: Conditional
    missing: list[str]
    lost: float
    enough: bool
    limits: Floats | None

    def describe(self, panel_size: int) -> str:
        return (
            f"{len(self.missing)} of the model's {panel_size} genes are missing ({some(self.missing)}); "
            f"estimating them from the others loses {self.lost:.1%} of the gene score's variance."
        )


class PanelChecker:
    def __init__(self, profile: Profile, transform: Transform) -> None:
        self._profile, self._transform = profile, transform
        self._centre, self._spread = np.array(profile.centre, dtype=float), np.array(profile.spread)
        self._loadings, self._noise = np.array(profile.loadings), np.array(profile.noise)
        self._sensitivity = np.array(profile.sensitivity)
        self._anchors = np.count_nonzero(~np.isnan(self._centre[profile.panel_size :]))
        self._novelty = NoveltyChecker(profile.novelty) if profile.novelty else None
        self.coverage = lru_cache(maxsize=32)(self._coverage)

    def complete(self, inputs: Inputs, plan: InputPlan, ledger: Ledger) -> Floats:
        """The standardised panel of each sample. The rows of refused samples mean nothing."""
        size = self._profile.panel_size
        transformed = inputs.transformed
        if np.fmax.reduce(inputs.raw, axis=None) > _ABSURD or np.fmin.reduce(inputs.raw, axis=None) < -_ABSURD:
            absurd = np.abs(inputs.raw) > _ABSURD
            for row in np.flatnonzero(absurd.any(axis=1)):
                genes = some(self._profile.genes[gene] for gene in np.flatnonzero(absurd[row]))
                message = f"The value of {genes} is infinite or nearly so. Correct it, or leave it empty."
                ledger.refuse(row, Note(code="bad_value", message=message))
            transformed = np.where(absurd, 0, transformed)
            inputs = Inputs(np.where(absurd, 0, inputs.raw), transformed, inputs.wide)
        values = standardised(transformed, self._centre, self._spread)
        panel = values[:, :size].copy()
        for mask, rows in by_measured_genes(values):
            coverage = self.coverage(mask)
            if not coverage.enough:
                note = self._too_few_genes(coverage, plan)
                for row in rows:
                    ledger.refuse(row, note)
                panel[rows] = 0
                continue
            measured = _part(values, rows, coverage.conditional.measured)
            self._check_scale(inputs, rows, measured, coverage, ledger)
            if coverage.missing:
                panel[np.ix_(rows, coverage.conditional.missing)] = coverage.conditional.estimate_missing(measured)
                note = Note(code="imputed_genes", message=coverage.describe(size))
                for row in rows:
                    ledger.remark(row, note)
        if self._novelty:
            wide = np.zeros((len(panel), 0)) if inputs.wide is None else inputs.wide
            self._novelty.check(wide, plan.wide_found, ledger)
        return panel

    def _coverage(self, mask: bytes) -> Coverage:
        profile, measured = self._profile, np.frombuffer(mask, dtype=bool)
        conditional = Conditional(self._loadings, self._noise, self._spread, profile.panel_size, measured)
        missing = [profile.genes[gene] for gene in conditional.missing]
        lost = conditional.lost_share(self._sensitivity) if missing else 0.0
        enough = lost <= MAX_LOST_VARIANCE and len(missing) <= MAX_MISSING_SHARE * profile.panel_size
        anchored = measured[profile.panel_size :].sum() >= _MOST_ANCHORS * self._anchors
        limits = profile.limits if anchored else profile.limits_without_anchors
        return Coverage(conditional, missing, lost, enough, _as_array(limits) if limits else None)

    def _too_few_genes(self, coverage: Coverage, plan: InputPlan) -> Note:
        message = (
            f"{coverage.describe(self._profile.panel_size)} {LIMITS_ON_MISSING} "
            "Send those genes, or train again on the genes you have, "
            "with `--genes YOUR_EXPRESSION_FILE`."
        )
        if plan.ambiguous:
            unclear = some(f"{name} ({' or '.join(genes)})" for name, genes in plan.ambiguous.items())
            message += f" These names could each be several genes, so give approved symbols: {unclear}."
        return Note(code="missing_genes", message=message)

    def _check_scale(self, inputs: Inputs, rows: Ints, measured: Floats, coverage: Coverage, ledger: Ledger) -> None:
        genes = coverage.conditional.measured
        raw = _part(inputs.raw, rows, genes)
        # A cell's few markers may all be silent, but no tissue's panel is flat.
        in_panel = self._profile.panel_size - len(coverage.missing)
        flat = raw if coverage.limits is None or in_panel < 10 else raw[:, :in_panel]
        if len(genes) >= 3 and np.count_nonzero(flat[:, 0] == flat[:, -1]):
            for row in rows[(flat == flat[:, :1]).all(axis=1)]:
                if inputs.wide is not None and len(np.unique(inputs.wide[row])) > 1:
                    continue
                message = "Every gene of the model is zero, or has one and the same value. Check the sample."
                ledger.refuse(row, Note(code="empty_sample", message=message))
        for position, cause in wrong_units(raw, self._transform, cells=coverage.limits is None).items():
            ledger.refuse(rows[position], Note(code="wrong_scale", message=f"The sample's units are wrong. {cause}"))
        if coverage.limits is None:
            return
        strangeness = coverage.conditional.strangeness(measured)
        beyond = strangeness > coverage.limits
        if self._transform.name == "rank" and has_levels(self._centre[genes], self._spread[genes]):
            # Ranks are meant to cross platforms, so their order only has to be recognisable.
            agreement = level_agreement(_part(inputs.transformed, rows, genes), self._centre[genes])
            beyond = (strangeness > coverage.limits * _RANK_LENIENCY) | (agreement[:, None] < _LEAST_RANK_AGREEMENT)
        if not np.count_nonzero(beyond):
            return
        for strange in np.flatnonzero(beyond.any(axis=1)):
            row, wild = rows[strange], np.abs(measured[strange]) > coverage.limits[3]
            without_wild = coverage.conditional.strangeness(np.where(wild, 0, measured[[strange]]))
            if 0 < wild.sum() <= max(1, len(genes) / 20) and (without_wild <= coverage.limits)[0, :2].all():
                names = some(self._profile.genes[gene] for gene in genes[wild])
                message = f"The value of {names} is far outside anything seen in training. Check it, or leave it empty."
                ledger.refuse(row, Note(code="bad_value", message=message))
                continue
            usual = self._centre[genes], self._spread[genes]
            cause = likely_cause(raw[strange], inputs.transformed[row, genes], *usual, self._transform)
            ledger.refuse(row, Note(code="wrong_scale", message=f"The sample is unlike the training samples. {cause}"))


def _part(values: Floats, rows: Ints, genes: Ints) -> Floats:
    """Mostly that is all of it, and then it is not copied."""
    return values if values.shape == (len(rows), len(genes)) else values.take(rows, axis=0).take(genes, axis=1)


def _as_array(limits: Limits) -> Floats:
    return np.array([limits.distance, limits.shift, limits.pattern, limits.extreme])
