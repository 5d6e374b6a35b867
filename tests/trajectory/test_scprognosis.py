import json

import anndata
import numpy as np
import pandas as pd
import pytest
from lifelines import CoxPHFitter
from lifelines.utils import concordance_index
from scipy.stats import spearmanr

import prognosig
from prognosig import PrognosigError
from prognosig_contracts.recipe import parse_options
from prognosig_training.analyses.trajectory import Trajectory
from prognosig_training.progress import Progress
from prognosig_training.trajectory import cache
from prognosig_training.trajectory.ranking import read_ranking
from simulated_trajectory import process
from simulation import DRIVERS, GENES, SURVIVAL, fitted, patients, register


def cells(seed=0):
    """The genes that drive the simulated patients' survival are the ones that switch."""
    values, time, _ = process(150, 60, seed)
    values[:, -1] = 0.2 * time
    order = np.random.default_rng(seed).permutation(150)
    obs = pd.DataFrame({"time": time[order], "day": (time[order] * 3.99).astype(int)}, [f"c{n:03}" for n in range(150)])
    return anndata.AnnData(values[order], obs, pd.DataFrame(index=GENES[:60]))


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("cells")
    cells().write_h5ad(folder / "cells.h5ad")
    pd.DataFrame({"gene": DRIVERS, "kind": ["late", "early"] * 5}).to_csv(folder / "markers.csv", index=False)
    (folder / "known.gmt").write_text(
        "\t".join(["true", "", *DRIVERS]) + "\n" + "\t".join(["noise", "", *GENES[90:99]])
    )
    return folder


@pytest.fixture
def trajectory(store):
    """Without logging a run."""
    return lambda data, **options: parse_options(Trajectory, {"expression": [data]} | options, "t").run(Progress())


@pytest.mark.parametrize(
    "options",
    [{"marker": "aurka"}, {"column": "time"}, {"start": "day=0"}, {"early": "kind=early", "late": "kind=late"}],
    ids=lambda options: next(iter(options)),
)
def test_each_pseudotime_orders_the_cells(trajectory, files, options):
    result = trajectory(cells(), **options, markers=files / "markers.csv" if "early" in options else None)
    time = result["cells"]["pseudotime"]
    assert (time.min(), time.max()) == (0, 1)
    assert spearmanr(time, cells().obs["time"]).statistic > 0.9
    assert set(DRIVERS) <= set(result["genes"]["gene"][:19])
    assert list(result["bins"].columns[[1, -1]]) == ["bin_1", "bin_10"]
    assert "cells" not in result.tables


def test_the_filter_and_the_edges_follow_their_options(trajectory):
    data = cells()
    data.X[:, -2] = np.where(np.arange(150) % 7, 0, 6)
    result = trajectory(data, column="time", diffusion=0, edge_fdr=0.01, signature=[GENES[59], "TP53"])
    assert set(GENES[:60]) - set(result["genes"]["gene"]) == set(GENES[58:60])
    assert 0.3 < result.summary["edge_cutoff"] < 0.6
    assert list(result["bins"].iloc[0, 1:]) == pytest.approx(np.arange(0.01, 0.2, 0.02), abs=1e-3)
    assert "TP53" in result.remarks[-1]


def test_the_cache_goes_by_content_and_options(trajectory, store, tmp_path, monkeypatch):
    computed, compute = [], cache.compute
    monkeypatch.setattr(cache, "compute", lambda *given: computed.append(1) or compute(*given))
    cells().write_h5ad(path := tmp_path / "cells.h5ad")
    first = trajectory(path, column="time")
    again = trajectory(path := path.rename(tmp_path / "moved.h5ad"), column="time", signature=DRIVERS[:2])
    pd.testing.assert_frame_equal(first["genes"], again["genes"])
    assert len(computed) == 1
    [kept] = (store.home / "trajectories").iterdir()
    assert json.loads(kept.read_bytes())["summary"]["cells"] == 150
    kept.write_bytes(kept.read_bytes()[:100])
    trajectory(path, column="time")
    trajectory(path, column="time", edge_cutoff=0.8)
    cells(1).write_h5ad(path)
    trajectory(path, column="time")
    assert len(computed) == 4


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, "VIM: absent"),
        ({"pseudotime": "wanderlust"}, "CDH1"),
        ({"marker": "AURKA", "column": "time"}, "is for pseudotime=column"),
        ({"early": "AURKA"}, "both early and late"),
        ({"early": "AURKA", "late": "AURKA"}, "both an early and a late"),
        ({"column": "time", "min_mean": 50}, "Under two genes"),
        ({"column": "day", "where": "day=0,1"}, "three distinct"),
        ({"start": "day=0,1,2,3"}, "not for all"),
    ],
)
def test_bad_options_are_explained(trajectory, options, message):
    with pytest.raises(PrognosigError, match=message):
        trajectory(cells(), **options)


def test_cells_or_their_ranking_give_one_model_and_its_report(registered, files):
    prognosig.analyze.trajectory(expression=files / "cells.h5ad", column="time", output=files)
    settings = {"signatures": str(files / "known.gmt"), "random_panels": 0, "max_genes": 12, "folds": 3}
    from_cells = settings | {"cells": str(files / "cells.h5ad"), "column": "time"}
    model = fitted("scprognosis", *patients(), **SURVIVAL, set=from_cells, report=True)
    twin = fitted(
        "scprognosis", *patients(), **SURVIVAL, set=settings | {"ranking": str(files / "trajectory-genes.csv")}
    )
    evidence = model.card.evidence
    assert (model.card.genes, evidence.metrics) == (twin.card.genes, twin.card.evidence.metrics)
    assert evidence.metrics["c_index"].lower > 0.6
    assert set(evidence.learners) == {"mad alone", "sde alone", "net alone"}
    assert sum(model.card.tuned[f"weight_{name}"] for name in ("mad", "sde", "net")) == pytest.approx(1)
    for title in (b"The three gene scores", b"along pseudotime", b"Overlap with known signatures", b"Enrichment"):
        assert title in model.files["report.html"]

    true, noise = (one for one in evidence.yardsticks if one.kind == "signature")
    assert true.hazard_ratio.lower > 1.5 > noise.hazard_ratio.value
    register(registered, model, "from-cells")
    expression, clinical = patients(150, seed=1)
    external = prognosig.validate("from-cells", expression=expression, clinical=clinical)
    scores = ((expression - expression.mean()) / expression.std(ddof=0))[list(true.weights)] @ pd.Series(true.weights)
    follow_up, tested = clinical[["os_months", "os_event"]], external.yardsticks[0]
    assert tested.estimate.value == pytest.approx(
        concordance_index(follow_up["os_months"], -scores, clinical["os_event"])
    )
    high = sum(one["risk_group"] == "high" for one in model.predict(expression).to_dict("records"))
    groups = follow_up.assign(high=scores.rank(ascending=False) <= high)
    expected = CoxPHFitter().fit(groups, "os_months", "os_event").hazard_ratios_["high"]
    assert tested.hazard_ratio.value == pytest.approx(expected, rel=1e-3)
    assert tested.difference.value == pytest.approx(external.metrics["c_index"].value - tested.estimate.value)
    assert [one.result == "better" for one in external.yardsticks] == [False, True]


def test_cells_and_rankings_need_not_be_files(trajectory):
    ranked, quick = trajectory(cells(), column="time"), {"random_panels": 0, "max_genes": 4, "folds": 2}
    sources = [{"cells": cells(), "column": "time"}, {"ranking": ranked.table}, {"ranking": ranked, "cells": ""}]
    cards = [fitted("scprognosis", *patients(), **SURVIVAL, set=quick | one).card for one in sources]
    assert cards[0].evidence.metrics == cards[1].evidence.metrics == cards[2].evidence.metrics
    assert [cards[0].settings["cells"], cards[2].settings["ranking"]] == ["AnnData", "DataFrame"]
    assert cards[1].data.checksums["ranking"] == cards[2].data.checksums["ranking"]
    with pytest.raises(PrognosigError, match="not a table with a 'gene' column"):
        fitted("scprognosis", *patients(), **SURVIVAL, set={"ranking": cells()})


def test_a_rankings_genes_may_stand_last_and_a_row_may_lack_one(tmp_path):
    (path := tmp_path / "ranking.csv").write_text("net,sde,mad,gene\n1,0,2,ESR1\n1,3,4,AURKA\n1,5,6,\n")
    assert read_ranking(path).to_numpy().tolist() == [["AURKA", 4, 3, 1], ["ESR1", 2, 0, 1]]
    path.write_text("net,sde,mad,gene\n1,0,2,\n")
    with pytest.raises(PrognosigError, match="column 'gene' is empty"):
        read_ranking(path)


def test_the_search_finds_nothing_in_shuffled_outcomes(files):
    expression, clinical = patients(300)
    clinical.index = np.random.default_rng(0).permutation(clinical.index)
    scores = pd.DataFrame(
        np.random.default_rng(0).random((300, 3)), pd.Index(GENES, name="gene"), ["mad", "sde", "net"]
    )
    scores.assign(net=1).to_csv(files / "random.csv")
    settings = {"ranking": str(files / "random.csv"), "random_panels": 0, "max_genes": 20}
    evidence = fitted("scprognosis", expression, clinical.rename_axis("sample"), **SURVIVAL, set=settings).card.evidence
    assert not evidence.beats_chance
    assert set(evidence.learners) == {"mad alone", "sde alone"}


@pytest.mark.parametrize(
    ("rows", "settings", "message"),
    [
        ("AURKA,1,1,1", {"ranking": None}, "either cells=FILE"),
        ("AURKA,1,1,1", {"marker": "VIM"}, "already made"),
        ("AURKA,1,high,1", {}, "must hold numbers"),
        ("AURKA,1,-1,1", {}, "negative score"),
        ("TP53,1,1,1", {}, "None of the ranked genes"),
    ],
)
def test_a_bad_ranking_is_explained(tmp_path, rows, settings, message):
    (path := tmp_path / "ranking.csv").write_text(f"gene,mad,sde,net\n{rows}\nEGFR,2,2,2\n")
    with pytest.raises(PrognosigError, match=message):
        fitted("scprognosis", *patients(), **SURVIVAL, set={"ranking": str(path)} | settings)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("course", "options", "least"),
    [
        ("trapnell2014-myoblast", {"start": "hours=0"}, 0.46),
        ("chu2016-endoderm", {"start": "hours=0"}, 0.90),
        ("chu2016-endoderm", {"early": "POU5F1,NANOG,SOX2", "late": "SOX17,GATA6,GATA4,EOMES"}, 0.90),
    ],
)
def test_wanderlust_follows_collection_time(trajectory, shared, course, options, least):
    path = shared / "data/singlecell" / course / "cells.h5ad"
    found = trajectory(path, **options)["cells"]
    hours = anndata.read_h5ad(path).obs["hours"][found["cell"]]
    assert spearmanr(found["pseudotime"], hours.astype(float)).statistic >= least


@pytest.mark.slow
def test_in_the_papers_cells_cdh1_falls_as_vim_rises(trajectory, shared):
    path = shared / "data/singlecell/vandijk2018-hmle-emt/cells.h5ad"
    bins = trajectory(path, signature=["CDH1", "ZEB1"])["bins"].set_index("gene")
    assert bins.loc["VIM"].is_monotonic_increasing
    assert bins.loc["CDH1", "bin_1"] > bins.loc["CDH1", "bin_10"]
    assert bins.loc["ZEB1", "bin_1"] < bins.loc["ZEB1", "bin_10"]
