"""From a matrix as it was sent to the model's own genes on the model's own scale."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import compress

import numpy as np

from prognosig_contracts.alignment import Gather, dense
from prognosig_contracts.genes import ambiguous_names, find_features
from prognosig_contracts.predictions import Note
from prognosig_contracts.tables import DenseOrSparse, Floats
from prognosig_registry.frozen import Transform
from prognosig_registry.scoring.diagnosis import ALREADY_LOGGED, has_fractions, instead, looks_logged
from prognosig_registry.scoring.notes import Ledger
from prognosig_registry.scoring.transforms import logged, ranked, totals_and_cover

MIN_BASIS_COVER = 0.95
# Other protocols and pipelines drop whole families of abundant genes, such as the mitochondrial ones.
_MIN_CELL_COVER = 0.75
_FEWEST_COUNTS = 5
_WHOLE = 1 - 1e-9


@dataclass(frozen=True)
class Inputs:
    """`wide` holds those genes of a cell model's wide set that were sent, transformed."""

    raw: Floats
    transformed: Floats
    wide: Floats | None = None


class InputPlan:
    """Where one list of feature names holds a model's genes. Worked out once, then used for many samples."""

    def __init__(
        self, genes: Sequence[str], transform: Transform, features: Sequence[str], wide: Sequence[str] = ()
    ) -> None:
        self._wanted, self._features, self._transform = genes, features, transform
        # One search for all the lists, so that a column cannot stand for two different genes.
        names = list(dict.fromkeys([*genes, *wide, *transform.basis]))
        positions = dict(zip(names, find_features(names, features), strict=True))
        self._found = np.array([bool(positions[gene]) for gene in genes])
        self.wide_found = np.array([bool(positions[gene]) for gene in wide], dtype=bool)
        # The two lists overlap, so they are gathered and transformed as one, the wide genes first.
        both = {gene: at for at, gene in enumerate(dict.fromkeys([*compress(wide, self.wide_found), *genes]))}
        self._genes = Gather([positions[gene] for gene in both])
        self._own = np.array([both[gene] for gene in genes]) if self.wide_found.any() else None
        self._basis = Gather([positions[gene] for gene in transform.basis])
        self._shares = np.array(transform.basis_shares)[self._basis.found]
        # A panel may carry nearly all of a total, yet sent alone it must give the same answer or none.
        beyond_panel = self._basis.found[~np.isin(transform.basis, genes)] if transform.basis else np.ones(0)
        panel_only = beyond_panel.sum() < len(beyond_panel) / 2
        self._least_cover = np.inf if panel_only else _MIN_CELL_COVER if wide else MIN_BASIS_COVER

    @cached_property
    def ambiguous(self) -> dict[str, list[str]]:
        absent = [gene for gene, found in zip(self._wanted, self._found, strict=True) if not found]
        return ambiguous_names(absent, self._features)

    def apply(self, values: DenseOrSparse, library_sizes: Floats, ledger: Ledger) -> Inputs:
        every = self._genes.all(values)
        raw = every if self._own is None else every.take(self._own, axis=1)
        name = self._transform.name
        if name == "none":
            transformed = every
        elif name == "rank":
            basis = dense(self._basis.present(values))
            self._check_cover(totals_and_cover(basis, self._shares)[1], ledger)
            transformed = ranked(every, basis)
        else:
            totals = None if name == "log2" else self._totals(values, raw, library_sizes, ledger)
            # Negative values are refused by the unit check; here they only must not become NaN.
            transformed = logged(np.maximum(every, 0), name, totals)
        if self._own is None:
            return Inputs(raw, transformed)
        return Inputs(raw, transformed.take(self._own, axis=1), transformed[:, : np.count_nonzero(self.wide_found)])

    def _totals(self, values: DenseOrSparse, raw: Floats, library_sizes: Floats, ledger: Ledger) -> Floats:
        transform = self._transform
        if transform.library_size == "required":
            totals, supplied = library_sizes, np.ones(len(raw), dtype=bool)
            message = f"This model needs each sample's total count. Send it as '{transform.library_size_column}'."
            ledger.refuse_all(np.isnan(totals), Note(code="bad_value", message=message))
        else:
            sums, cover = self._basis.sums(values), np.full(len(raw), self._shares.sum())
            if sums is None:
                sums, cover = totals_and_cover(self._basis.present(values), self._shares)
            too_few = cover < min(self._least_cover, _WHOLE)
            supplied = too_few & ~np.isnan(library_sizes) & (transform.library_size == "accepted")
            totals = np.where(supplied, library_sizes, sums / np.maximum(cover, 1e-9))
            self._check_cover(np.where(supplied, 1, cover), ledger)
            self._check_unlogged(raw, values, ledger)
        if transform.whole_numbers and supplied.any():
            message = "A library size goes with raw counts, but the sample's values have fractions. Send raw counts."
            ledger.refuse_all(supplied & has_fractions(raw), Note(code="wrong_scale", message=message))
        message = "The sample's total is negative, as with z-scores or log ratios. Send raw counts."
        ledger.refuse_all(totals < 0, Note(code="wrong_scale", message=message))
        empty = (totals <= 0) | ((totals < _FEWEST_COUNTS) & ~has_fractions(raw))
        ledger.refuse_all(empty, Note(code="empty_sample", message="The sample has next to no counts. Leave it out."))
        return np.where(totals > 0, totals, 1)

    def _check_unlogged(self, raw: Floats, values: DenseOrSparse, ledger: Ledger) -> None:
        """A panel's few genes may all be low, so what they suggest is confirmed on all the genes."""
        for row in np.flatnonzero(looks_logged(raw, self._transform)):
            if (raw[row] < 0).any():
                continue
            if looks_logged(dense(self._basis.present(values[[row]])), self._transform)[0]:
                message = f"The sample's units are wrong. {instead(ALREADY_LOGGED, self._transform)}"
                ledger.refuse(row, Note(code="wrong_scale", message=message))

    def _check_cover(self, cover: Floats, ledger: Ledger) -> None:
        use = "ranks each gene among" if self._transform.name == "rank" else "takes each sample's total over"
        remedy = "Send all the genes that were measured, zeros included"
        if self._transform.library_size == "accepted":
            remedy += ", or the sample's total over those genes as 'library_size'"
        for row in np.flatnonzero(cover < _WHOLE):
            cause = (
                f"The model {use} {len(self._transform.basis):,} genes, and those in this sample "
                f"stand for {cover[row]:.1%} of them."
            )
            if cover[row] < self._least_cover:
                ledger.refuse(row, Note(code="missing_genes", message=f"{cause} {remedy}."))
            else:
                ledger.remark(row, Note(code="imputed_genes", message=f"{cause} The rest were allowed for."))
