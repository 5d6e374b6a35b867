"""The peers of the analyses that test genes or gene sets, with SciPy's vectorised calls."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np
import pandas as pd
from cores import CORES
from scipy import stats
from scipy.stats import false_discovery_control as q_values
from tables import Answer, read_cohort, read_expression, read_list, read_sets


def by_blocks(test: Callable[[Any], dict[str, Any]], values: pd.DataFrame) -> pd.DataFrame:
    """`test` takes genes by samples. Sorting releases the GIL, so threads fill the cores."""
    blocks = np.array_split(values.to_numpy().T, CORES * (1 + values.size // 1_000_000))
    with ThreadPoolExecutor(CORES) as pool:
        parts = pool.map(lambda block: pd.DataFrame(test(np.ascontiguousarray(block, float))), blocks)
    return pd.concat(parts).set_axis(values.columns.rename("gene"))


def rank_sum(first: Any, second: Any) -> Any:
    return stats.mannwhitneyu(first, second, axis=1, method="asymptotic")


def correlation_p(r: Any, samples: int) -> Any:
    return 2 * stats.t.sf(np.abs(r) * np.sqrt((samples - 2) / (1 - r**2)), samples - 2)


def rows_with(clinical: pd.DataFrame, condition: str) -> Any:
    column, value = condition.split("=")
    return (clinical[column] == value).to_numpy()


def changes(values: pd.DataFrame, normal: Any) -> pd.DataFrame:
    def test(x: Any) -> dict[str, Any]:
        cases, controls = x.compress(~normal, axis=1), x.compress(normal, axis=1)
        return {"log2_fold_change": cases.mean(axis=1) - controls.mean(axis=1), "p_value": rank_sum(cases, controls)[1]}

    table = by_blocks(test, values)
    return table.assign(q_value=q_values(table["p_value"]))


def volcano(table: pd.DataFrame) -> Answer:
    return Answer(table, lambda axes: axes.plot(table["log2_fold_change"], -np.log10(table["p_value"]), "."))


def differential(expression: str, clinical: str, control: str) -> Answer:
    values, samples = read_cohort(expression, clinical)
    table = changes(values, rows_with(samples, control))
    return volcano(table.assign(selected=(table["q_value"] < 0.05) & (table["log2_fold_change"].abs() > 1)))


def cancer_specific(expression: str, clinical: str, control: str, cancer: str) -> Answer:
    (values, samples), (column, target) = read_cohort(expression, clinical), cancer.split("=")
    normal = rows_with(samples, control)
    found = {kind: changes(values.iloc[rows], normal[rows]) for kind, rows in samples.groupby(column).indices.items()}
    raised = pd.DataFrame(
        {kind: (one["q_value"] < 0.05) & (one["log2_fold_change"] > 1) for kind, one in found.items()}
    )
    others = raised.drop(columns=target).sum(axis=1)
    return volcano(found[target].assign(other_types=others, selected=raised[target] & (others <= 2)))


def trends(values: pd.DataFrame, levels: Any) -> pd.DataFrame:
    order = stats.zscore(stats.rankdata(levels))

    def test(x: Any) -> dict[str, Any]:
        groups = [x.compress(levels == level, axis=1) for level in np.unique(levels)]
        ranks, (higher, ends_p) = stats.rankdata(x, axis=1), rank_sum(groups[-1], groups[0])
        rho = np.einsum("gs,s->g", ranks, order) / len(order) / ranks.std(axis=1)
        steady = (np.diff([group.mean(axis=1) for group in groups], axis=0) * rho > 0).all(axis=0)
        ends = higher - groups[0].shape[1] * groups[-1].shape[1] / 2
        return {"rho": rho, "mann_whitney_p": ends_p, "ends": ends, "steady": steady}

    return by_blocks(test, values)


def monotone(expression: str, clinical: str, label: str) -> Answer:
    """Without the twenty shuffles that tell what chance would give."""
    values, samples = read_cohort(expression, clinical)
    table = trends(values, samples[label].to_numpy())
    p_values, agreed = (
        correlation_p(table["rho"], len(values)),
        table.pop("steady") & (table.pop("ends") * table.rho > 0),
    )
    selected = agreed & (p_values < 0.05) & (table["mann_whitney_p"] < 0.05)
    table = table.assign(p_value=p_values, q_value=q_values(p_values), selected=selected)
    return Answer(table, lambda axes: axes.plot(samples[label], values[table["rho"].idxmax()], "."))


def replication(expression: str, clinical: str, label: str, **options: str) -> Answer:
    """Only the monotone genes are read and tested."""
    earlier = pd.read_csv(options["trends"], index_col="gene").query("selected")["rho"]
    values, samples = read_cohort(expression, clinical, earlier.index)
    table = trends(values, samples[label].to_numpy()).drop(columns="steady").assign(rho_found=earlier)
    table["replicates"] = (table["mann_whitney_p"] < 0.05) & (table.pop("ends") * earlier > 0)
    return Answer(table, lambda axes: axes.plot(table["rho_found"], table["rho"], "."))


def stage_anova(expression: str, clinical: str, genes: str) -> Answer:
    values, samples = read_cohort(expression, clinical, read_list(genes))
    scores = stats.zscore(values.to_numpy(float))
    groups = [np.c_[scores[rows].mean(axis=1), scores[rows]] for rows in samples.groupby("stage").indices.values()]
    f, p = stats.f_oneway(*groups)
    table = pd.DataFrame({"f_statistic": f[1:], "p_value": p[1:], "q_value": q_values(p[1:])}, values.columns)
    return Answer(table.rename_axis("gene"), lambda axes: axes.boxplot([own[:, 0] for own in groups]), {"p": p[0]})


def correlation(expression: str, genes: str, **_: str) -> Answer:
    values = read_expression(expression, read_list(genes))
    r, (first, second) = np.corrcoef(values.to_numpy(float).T), np.triu_indices(values.shape[1], 1)
    p_values = correlation_p(r[first, second], len(values))
    columns = {
        "other": values.columns[second],
        "r": r[first, second],
        "p_value": p_values,
        "q_value": q_values(p_values),
    }
    return Answer(pd.DataFrame(columns, values.columns[first].rename("gene")), lambda axes: axes.imshow(r))


def coexpression(expression: str, signature: str, **_: str) -> Answer:
    """Without the enrichment of the selected genes."""
    values, listed = read_expression(expression), read_list(signature)
    x, own = values.to_numpy(float, copy=True), values.columns.isin(listed)
    x -= x.mean(axis=0)
    lengths = np.sqrt(np.einsum("sg,sg->g", x, x))
    r = (x.T @ x[:, own] / np.outer(lengths, lengths[own]))[~own]
    p_values = correlation_p(r, len(x))
    best, partners = (np.arange(len(r)), np.abs(r).argmax(axis=1)), ((np.abs(r) > 0.3) & (p_values < 0.05)).sum(axis=1)
    columns = {"closest": values.columns[own][best[1]], "r": r[best], "p_value": p_values[best], "partners": partners}
    columns |= {"q_value": q_values(p_values, axis=None).reshape(r.shape)[best], "selected": partners > 0}
    return Answer(pd.DataFrame(columns, values.columns[~own].rename("gene")), lambda axes: axes.hist(r[best]))


def enrichment(genes: str, background: str, gene_sets: str) -> Answer:
    measured = set(read_list(background))
    listed, sets = measured.intersection(read_list(genes)), read_sets(gene_sets)
    rows = [(name, len(measured.intersection(own)), sorted(listed.intersection(own))) for name, own in sets.items()]
    table = pd.DataFrame(rows, columns=["gene_set", "size", "genes"]).set_index("gene_set").query("size >= 5")
    overlap = table["genes"].str.len()
    p_values = stats.hypergeom.sf(overlap - 1, len(measured), len(listed), table["size"]).clip(0, 1)
    table = table.assign(
        overlap=overlap, p_value=p_values, q_value=q_values(p_values), genes=table["genes"].str.join(" ")
    )
    best = table["p_value"].nsmallest(10)
    return Answer(table, lambda axes: axes.barh(best.index, -np.log10(best)))
