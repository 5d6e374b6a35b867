"""Made-up samples that a model accepts. They are drawn from the bundle's own summaries, so they reveal no patient."""

import numpy as np

from prognosig_contracts.proteins import AMINO_ACIDS, SEQUENCE
from prognosig_contracts.samples import Sample
from prognosig_registry.bundle import Bundle
from prognosig_registry.frozen import Covariate, Transform
from prognosig_registry.scoring.transforms import CELL_DEPTH, TISSUE_DEPTH

# A little less varied than real samples, of which a few in a hundred are refused.
_TAMING = 0.8
_TISSUE_READS = 3e7


def synthetic_samples(bundle: Bundle, count: int) -> list[Sample]:
    random, scoring = np.random.default_rng(0), bundle.scoring
    ids = [f"example-{number + 1}" for number in range(count)]
    if bundle.card.reads_proteins:
        sequences = ["M" + "".join(random.choice(list(AMINO_ACIDS), 150)) for _ in ids]
        return [Sample(id=id, expression={}, clinical={SEQUENCE: one}) for id, one in zip(ids, sequences, strict=True)]
    profile, transform = scoring.profile, scoring.transform
    loadings, centre = np.array(profile.loadings), np.array(profile.centre, dtype=float)
    layers = [(layer.genes, layer.transform) for layer in transform.layers] or [(profile.genes, transform)]
    clinical = [one for one in (*scoring.covariates, scoring.stratum) if one]
    terms = [term for one in scoring.covariates for term in one.terms]
    means = dict(zip(terms, scoring.covariate_means, strict=True))
    samples = []
    for id in ids:
        standardised = loadings @ random.normal(size=loadings.shape[1]) + random.normal(0, np.sqrt(profile.noise))
        values = centre + _TAMING * standardised * profile.spread
        measured = {gene: value for gene, value in zip(profile.genes, values.tolist(), strict=True) if value == value}
        expression: dict[str, float | None] = {}
        for genes, own in layers:
            expression |= _as_sent({gene: measured[gene] for gene in genes if gene in measured}, own)
        samples.append(
            Sample(
                id=id,
                expression=expression,
                clinical={one.name: _clinical_value(one, means, random) for one in clinical},
                library_size=None if transform.library_size == "unused" else _total(transform),
            )
        )
    return samples


def _total(transform: Transform) -> float:
    if transform.name == "log-cp10k":
        return CELL_DEPTH
    return _TISSUE_READS if transform.whole_numbers else TISSUE_DEPTH


def _as_sent(transformed: dict[str, float], transform: Transform) -> dict[str, float]:
    """Undoes the transform, and adds the other genes that a total or a rank is taken over."""
    values = np.array(list(transformed.values()))
    others = dict(zip(transform.basis, transform.basis_shares, strict=True))
    others = {gene: share for gene, share in others.items() if gene not in transformed}
    rest = np.zeros(0)
    if transform.name == "rank":
        return _ranks_as_sent(transformed, list(others))
    if transform.name != "none":
        values = np.exp2(values) - 1
    if transform.lowest >= 0:
        values = np.maximum(values, 0)
    if transform.name in ("log-cpm", "log-cp10k"):
        total = _total(transform)
        values *= total / (CELL_DEPTH if transform.name == "log-cp10k" else TISSUE_DEPTH)
        if transform.library_size == "unused":
            shares = np.array(list(others.values()))
            rest = shares * max(total - values.sum(), 0) / (shares.sum() or 1)
    rounded = np.concatenate([values, rest]).round(0 if transform.whole_numbers else 3)
    return dict(zip([*transformed, *others], rounded.tolist(), strict=False))


def _ranks_as_sent(ranks: dict[str, float], others: list[str]) -> dict[str, float]:
    """Only the order counts, so the other genes take the places that the model's own leave."""
    size = len(ranks) + len(others)
    own = {gene: round(rank * size, 1) for gene, rank in ranks.items()}
    taken = {int(place) for place in own.values()}
    free = (float(place) for place in range(size) if place not in taken)
    return own | dict(zip(others, free, strict=False))


def _clinical_value(covariate: Covariate, means: dict[str, float], random: np.random.Generator) -> str | float:
    if covariate.levels:
        return covariate.levels[random.integers(len(covariate.levels))]
    # Near the mean: the range that is accepted is far wider than the patients', and not centred on them.
    mean = means[covariate.terms[0]]
    usual = {"log": np.exp, "log1p": np.expm1}[covariate.logarithm](mean) if covariate.logarithm else mean
    if not covariate.lowest < usual < covariate.highest:  # Slips in the cohort can drag it there.
        usual = (covariate.lowest + covariate.highest) / 2
    room = min(usual - covariate.lowest, covariate.highest - usual)
    return float(f"{usual + room * random.uniform(-0.25, 0.25):.4g}")
