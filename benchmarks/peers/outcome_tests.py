"""The peers of `alterations` and `roc`, for follow-up without ties. They spare the import of a survival library."""

from typing import Any

import numpy as np
import pandas as pd
from numpy_cox import follow_up, latest_first, newton
from scipy.special import ndtr
from tables import Answer, read_cohort, read_list


def kaplan_meier(event: Any) -> Any:
    """For patients who are ordered latest first."""
    return np.cumprod((1 - event / np.arange(1, len(event) + 1))[::-1])[::-1]


def alterations(genes: str, clinical: str, maf: str, time: str, event: str) -> Answer:
    listed, patients = read_list(genes), pd.read_csv(clinical, index_col="sample").sort_values(time, ascending=False)
    mutations = pd.read_csv(maf, sep="\t", engine="pyarrow")
    patients = patients[patients.index.isin(mutations["Tumor_Sample_Barcode"].unique())]
    mutations = mutations[mutations["Hugo_Symbol"].isin(listed) & (mutations["Variant_Classification"] != "Silent")]
    y, rows = follow_up(patients, time, event), []
    for top in (25, 50, 100, len(listed)):
        altered = patients.index.isin(mutations["Tumor_Sample_Barcode"][mutations["Hugo_Symbol"].isin(listed[:top])])
        beta, information = (one.item() for one in newton(altered[None, None] * 1.0, y["event"], tolerance=1e-7))
        share = (altered.cumsum() / np.arange(1, len(y) + 1))[y["event"]]
        log_rank = (altered[y["event"]] - share).sum() / np.sqrt(share @ (1 - share))
        ratios = np.exp(beta + np.array([0, -1.959964, 1.959964]) / information**0.5)
        rows.append((top, altered.sum(), *ratios, 2 * ndtr(-abs(log_rank))))
    table = pd.DataFrame(rows, columns=["top", "altered", "hazard_ratio", "lower", "upper", "p_value"]).set_index("top")
    groups = y[altered], y[~altered]
    return Answer(table, lambda axes: [axes.step(own["time"], kaplan_meier(own["event"])) for own in groups])


def area(score: Any, case: Any, weight: Any) -> tuple[float, Any]:
    """The AUC, and each patient's influence on it, from DeLong's placement values."""
    influence, rank = np.zeros(len(score)), np.unique(score, return_inverse=True)[1]
    for own, sign in ((case, 1), (~case, -1)):
        others = np.bincount(rank, weight * ~own) / weight[~own].sum()
        placed = 0.5 + sign * ((others.cumsum() - others / 2)[rank[own]] - 0.5)
        shares = weight[own] / weight[own].sum()
        auc = placed @ shares
        influence[own] = (placed - auc) * shares * np.sqrt(own.sum() / (own.sum() - 1))
    return auc, influence


def roc(expression: str, clinical: str, time: str, event: str, compare_with: str, weights: str, **_: str) -> Answer:
    model = pd.read_csv(weights, index_col="gene")["coefficient"]
    values, patients = read_cohort(expression, clinical, model.index)
    order = latest_first(y := follow_up(patients, time, event))
    y, scores = y[order], np.array([values @ model, patients[compare_with]])[:, order]
    early, rows = y["time"] < 5, []
    outcomes = {
        "event by 5 years": (y["event"] & early, (y["event"] | ~early) / kaplan_meier(~y["event"] & early)),
        "event status": (y["event"], np.ones(len(y))),
    }
    for name, (case, weight) in outcomes.items():
        known = weight > 0
        own, rival = (area(score[known], case[known], weight[known]) for score in scores)
        p_value = 2 * ndtr(-abs(own[0] - rival[0]) / np.linalg.norm(own[1] - rival[1]))
        rows += [(name, "this model", own[0], np.nan), (name, compare_with, rival[0], p_value)]
    table = pd.DataFrame(rows, columns=["outcome", "score", "auc", "p_value"]).set_index("outcome")
    cases = y["event"][np.argsort(-scores)].T
    return Answer(table, lambda axes: axes.plot(*(own.cumsum(axis=0) / own.sum(axis=0) for own in (~cases, cases))))
