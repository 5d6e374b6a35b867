"""Everything that is computed from the cells."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from pydantic import BaseModel
from scipy.stats import median_abs_deviation

from prognosig_contracts.errors import InputError
from prognosig_contracts.genes import find_features
from prognosig_contracts.tables import Flags, Floats, Ints, Matrix
from prognosig_training.assembly.samples import Samples
from prognosig_training.progress import Progress
from prognosig_training.trajectory.imputation import Diffusion
from prognosig_training.trajectory.lagged import lagged_correlations
from prognosig_training.trajectory.network import CUTOFFS, permutation_fdr, regulator_rank
from prognosig_training.trajectory.options import TrajectoryOptions
from prognosig_training.trajectory.pseudotime import pseudotime
from prognosig_training.trajectory.ranking import shares
from prognosig_training.trajectory.switches import DETECTED, fit_switches

MIN_CELLS, MAX_CELLS = 30, 20_000
BINS, HUBS, SWITCH_FDR, EDGE_CUTOFF = 10, 15, 0.05, 0.9
_GENES_AT_ONCE = 1000


class Course(BaseModel):
    """Tables are by column. `bins` has each gene's mean in ten equal groups of cells, filtered out or not."""

    genes: dict[str, list[Any]]
    hubs: list[str]
    hub_edges: dict[str, list[Any]]
    cells: dict[str, list[Any]]
    bins: dict[str, list[float]]
    markers: list[str]
    summary: dict[str, int | float]
    remarks: list[str]

    def along(self, genes: Sequence[str]) -> tuple[dict[str, list[float]], list[str]]:
        """The bins of these genes, however they are spelled, and the genes that have none."""
        names = list(self.bins)
        found = dict(zip(genes, find_features(genes, names), strict=True))
        absent = [gene for gene, at in found.items() if not at]
        return {names[at[0]]: self.bins[names[at[0]]] for at in found.values() if at}, absent


def compute(
    samples: Samples, options: TrajectoryOptions, listed: Sequence[str] | None, seed: int, progress: Progress
) -> Course:
    roster = samples.roster
    if options.column:
        roster.keep(roster.cells(options.column), f"no value for {options.column}")
    cells = _expression(samples)
    count = len(cells.samples)
    progress.say(f"  Imputing and ordering {count:,} cells")
    diffusion = Diffusion(cells.values, options.diffusion, seed)
    kept = _filtered(cells, diffusion, options, listed, roster.remarks)
    imputed, names = diffusion.imputed(cells.values[:, kept]), np.array(cells.features)[kept]
    time, markers = pseudotime(options, cells, roster, diffusion, imputed, seed)
    # Ids often follow plates or batches, which must not become an order among tied cells.
    order = np.lexsort((np.random.default_rng(seed).random(count), time))
    imputed = imputed[order]

    progress.say(f"  Switches and lagged correlations of {len(kept):,} genes")
    switches, lagged = fit_switches(imputed, time[order]), lagged_correlations(imputed)
    cutoff = _cutoff(imputed, lagged.correlation, options, seed)
    edges = np.abs(lagged.correlation) >= cutoff
    scores = {"gene": names, "mad": median_abs_deviation(imputed)}
    scores["sde"] = switches.pop("strength") * (switches["q_value"] < SWITCH_FDR)
    scores |= {"net": regulator_rank(edges), "targets": edges.sum(axis=1), "regulators": edges.sum(axis=0)}
    genes = pd.DataFrame(scores).join(switches)
    hubs = genes.query("targets > 0").sort_values("net", ascending=False, kind="stable").index[:HUBS].to_numpy()
    leader, follower = (hubs[end] for end in edges[np.ix_(hubs, hubs)].nonzero())
    hub_edges = {"leader": names[leader], "follower": names[follower]}
    hub_edges |= {"correlation": lagged.correlation[leader, follower], "lag": lagged.lag[leader, follower]}
    means = diffusion.averages(_bin_weights(order), cells.values).round(5)
    summary = {"cells": count, "genes": len(kept), "switches": int(np.count_nonzero(genes["sde"]))}
    return Course(
        genes=genes.iloc[np.argsort(-shares(genes).sum(axis=1), kind="stable")].to_dict("list"),
        hubs=names[hubs].tolist(),
        hub_edges=pd.DataFrame(hub_edges).to_dict("list"),
        cells={"cell": roster.ids, "pseudotime": time.tolist()},
        bins=dict(zip(cells.features, means.T.tolist(), strict=True)),
        markers=markers,
        summary=summary | {"edges": int(edges.sum()), "edge_cutoff": cutoff},
        remarks=samples.remarks() + _about_edges(edges),
    )


def _expression(samples: Samples) -> Matrix:
    if not MIN_CELLS <= (count := len(samples.roster.rows)) <= MAX_CELLS:
        remedy = "Give more" if count < MIN_CELLS else "Keep a part of them, with `analyze trajectory --where`"
        raise InputError(f"A trajectory takes {MIN_CELLS} to {MAX_CELLS:,} cells, not {count:,}. {remedy}.")
    cells = samples.expression()
    values = cells.values.astype(float)
    np.nan_to_num(values if isinstance(values, np.ndarray) else values.data, copy=False)
    if values.min() < 0:
        raise InputError(f"{cells.source} has negative values. Give counts or log(x + 1), not scaled expression.")
    return replace(cells, values=values)


def _filtered(
    cells: Matrix, diffusion: Diffusion, options: TrajectoryOptions, listed: Sequence[str] | None, remarks: list[str]
) -> Ints:
    count = len(cells.samples)
    kept = np.flatnonzero(diffusion.averages(np.full((1, count), 1 / count), cells.values)[0] > options.min_mean)
    if listed is not None:
        kept = kept[np.isin(kept, [at for found in find_features(listed, cells.features) for at in found])]
    spread = np.zeros(len(kept))
    for first in range(0, len(kept), _GENES_AT_ONCE):
        imputed = diffusion.imputed(cells.values[:, kept[first : first + _GENES_AT_ONCE]])
        expressed = np.mean(imputed >= DETECTED, axis=0) > options.min_share
        spread[first : first + _GENES_AT_ONCE] = imputed.std(axis=0) * expressed
    if (passed := np.count_nonzero(spread)) < 2:
        raise InputError(
            f"Under two genes have a mean above {options.min_mean:g} and are expressed in over {options.min_share:.0%} "
            "of the cells. Check the units and any list of genes, or lower `min_mean` and `min_share`."
        )
    if passed > options.candidates:
        remarks.append(f"{passed:,} genes pass the filter; the {options.candidates:,} most variable are ranked.")
    return np.sort(kept[np.argsort(-spread, kind="stable")[: min(passed, options.candidates)]])


def _cutoff(ordered: Floats, correlation: Floats, options: TrajectoryOptions, seed: int) -> float:
    if options.edge_fdr is None:
        return options.edge_cutoff or EDGE_CUTOFF
    return float(CUTOFFS[permutation_fdr(ordered, correlation, seed) <= options.edge_fdr].min(initial=1))


def _bin_weights(order: Ints) -> Floats:
    weights = np.zeros((BINS, len(order)))
    for row, members in zip(weights, np.array_split(order, BINS), strict=True):
        row[members] = 1 / len(members)
    return weights


def _about_edges(edges: Flags) -> list[str]:
    if not edges.any():
        return ["The network has no edge, so its score is the same for every gene. A lower `edge_cutoff` gives some."]
    if edges.mean() > 0.5:
        return ["Most pairs of genes are edges, so the network says little. A higher `edge_cutoff` gives fewer."]
    return []
