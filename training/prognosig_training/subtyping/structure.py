"""What the data say of the subtypes themselves: their number, their features, and whether they are apart."""

from collections.abc import Sequence
from itertools import combinations

import numpy as np
from joblib import delayed
from sklearn.metrics import silhouette_samples

from prognosig_contracts.tables import Floats, Ints
from prognosig_training.cohort import Cohort
from prognosig_training.draft import Draft, Finding
from prognosig_training.figures.subtypes import heat_map, rank_figure
from prognosig_training.parallel import in_parallel
from prognosig_training.stats.fusion import network_silhouettes
from prognosig_training.stats.nmf import consensus
from prognosig_training.stats.sigclust import rotation_test, sigclust
from prognosig_training.subtyping.discovery import Discovery, Rank
from prognosig_training.subtyping.extras import Extras, first_samples
from prognosig_training.subtyping.record import with_figures, with_finding

# Strict, because the features were chosen from the same data, which makes p-values a little too small.
SIGNIFICANT, CLOUDS = 0.002, 999


def with_ranks(draft: Draft, scanned: Sequence[Rank], final: Rank, found: Discovery) -> Draft:
    layers = [one.layer for one in found.metagenes]
    rows = [[one.rank, len(one.runs[0]), *one.cophenetic, one.mean] for one in (*scanned, final)]
    curves = {layer: {one.rank: one.cophenetic[at] for one in scanned} for at, layer in enumerate(layers)}
    together = {layer: consensus(runs) for layer, runs in zip(layers, final.runs, strict=True)}
    means = {one.rank: one.mean for one in scanned}
    text = "The cophenetic coefficient is 1 when all the runs of NMF group the samples alike."
    if len(scanned) > 1:
        text += f" Rank {final.rank} is the last before the layers' mean begins to fall."
    if (best := max(one.mean for one in scanned if one.rank <= final.rank)) > means[final.rank]:
        text += f" Its {means[final.rank]:.3f} is close enough to a lower rank's {best:.3f} to count as level."
    if (highest := max(scanned, key=lambda one: one.mean).rank) > final.rank:
        text += f" It is higher still at rank {highest}, which `--set ranks={highest}` would try."
    text += " The last row has all the runs at the rank that was used."
    figure = rank_figure(curves, final.rank, together)
    finding = Finding("Number of subtypes", text, ["rank", "runs", *layers, "mean"], rows, figure)
    return with_figures(with_finding(draft, "ranks", finding), cophenetic=final.mean)


def with_features(draft: Draft, found: Discovery, extras: Extras, cohort: Cohort, names: Sequence[str]) -> Draft:
    z_scores, genes = found.z_scores, cohort.names(found.genes)
    means = np.array([z_scores[found.labels == code].mean(axis=0) for code in range(len(names))]).T
    described = [
        (one.layer, metagene + 1, score)
        for one in found.metagenes
        for metagene, score in zip(one.metagene.tolist(), one.score.tolist(), strict=True)
    ]
    highest = [names[code] for code in means.argmax(axis=1)]
    rows = [
        [gene, *own, top, *mean] for gene, own, top, mean in zip(genes, described, highest, means.tolist(), strict=True)
    ]
    header = ["gene", "layer", "metagene", "score", "highest_in", *(f"mean_z_{name}" for name in names)]
    counts = ", ".join(f"{len(one.genes)} {one.layer} ({one.by_rule})" for one in found.metagenes)
    text = f"The features that were fused, with those that pass Kim and Park's rule in brackets: {counts}."
    tracks = {**extras.known, **({"risk group": extras.risk.groups} if extras.risk else {})}
    order = np.lexsort((-network_silhouettes(found.network, found.labels), found.labels))
    layers = [layer for layer, _, _ in described]
    figure = heat_map(z_scores, layers, means.argmax(axis=1), order, [names[code] for code in found.labels], tracks)
    clusters = {name: [gene for gene, top in zip(genes, highest, strict=True) if top == name] for name in names}
    finding = Finding("Metagenes", text, header, rows, figure)
    return with_finding(draft, "metagenes", finding).with_card(clusters=clusters)


def with_separation(
    draft: Draft, found: Discovery, cohort: Cohort, names: Sequence[str], simulations: int, seed: int
) -> Draft:
    """Subtypes that one Gaussian cloud would give too do not beat chance, however steady they are."""
    widths = np.array(
        [silhouette_samples(found.points, found.labels), network_silhouettes(found.network, found.labels)]
    )
    members = {name: found.labels == code for code, name in enumerate(names)} | {"all": found.labels >= 0}
    rows = [[name, int(member.sum()), *widths[:, member].mean(axis=1).tolist()] for name, member in members.items()]
    text = "Mean silhouette widths, from -1 to 1. Those in the fused network run high, since fusion sharpens it."
    header = ["subtype", "samples", "silhouette", "network_silhouette"]
    draft = with_finding(draft, "silhouettes", Finding("Silhouettes", text, header, rows))

    first = first_samples(cohort)
    tests = _tests(found.points[first], found.labels[first], names, simulations, seed, draft)
    text = (
        "The cluster index is the share of the variance that lies within clusters. The first row sets k-means, started "
        "from the subtypes, against k-means in Gaussian clouds with the same covariance. The others are SigClust. They "
        "are only a description: two pieces of one cloud often pass it."
    )
    header = ["subtypes", "cluster_index", "in_gaussian_clouds", "p_value"]
    draft = with_finding(draft, "sigclust", Finding("Are they more than one cloud?", text, header, tests))
    p_value, evidence = tests[0][-1], draft.bundle.card.evidence
    apart = p_value <= SIGNIFICANT
    caveat = (
        f"The samples cluster more tightly than one Gaussian cloud would (p = {p_value:.2g})."
        if apart
        else f"One Gaussian cloud would give clusters as tight (p = {p_value:.2g}, above {SIGNIFICANT}). So these "
        "subtypes may be mere cuts through a continuum, however steadily they are found."
    )
    draft = draft.with_evidence(beats_chance=evidence.beats_chance and apart, caveats=[caveat, *evidence.caveats])
    plain, fused = widths.mean(axis=1).tolist()
    return with_figures(draft, silhouette=plain, network_silhouette=fused, one_cloud_p_value=p_value)


def _tests(
    points: Floats, labels: Ints, names: Sequence[str], simulations: int, seed: int, draft: Draft
) -> list[tuple[str, float, float, float]]:
    jobs = {"all": delayed(rotation_test)(points, labels, CLOUDS, [seed])}
    for pair in combinations(np.unique(labels).tolist(), 2):
        rows = np.isin(labels, pair)
        name = " and ".join(names[code] for code in pair)
        jobs[name] = delayed(sigclust)(points[rows], labels[rows], simulations, [seed, *pair])
    results = in_parallel(list(jobs.values()), draft.progress, "SigClust")
    return [(name, one.index, one.expected, one.p_value) for name, one in zip(jobs, results, strict=True)]
