"""The peers of `coverage`, `location` and `rank`, which need no statistics."""

import mlflow
import pandas as pd
from pyarrow import parquet
from tables import Answer, read_list, read_sets


def coverage(expression: str, panels: str, **_: str) -> Answer:
    """It reads the header alone, so it takes a constant or empty gene to be measured."""
    measured = set(parquet.read_schema(expression).names)
    rows = [(name, len(genes), sum(gene in measured for gene in genes)) for name, genes in read_sets(panels).items()]
    table = pd.DataFrame(rows, columns=["panel", "genes", "measured"]).set_index("panel")
    table["share"] = table["measured"] / table["genes"]
    return Answer(table, lambda axes: axes.barh(table.index, table["share"]))


def location(genes: str, table: str) -> Answer:
    places = pd.read_csv(table, index_col="gene")["location"].reindex(read_list(genes)).str.split(";")
    counts = places.explode().value_counts()
    joined = places.map(sorted).str.join("; ").to_frame("locations")
    return Answer(joined, lambda axes: axes.barh(counts.index, counts))


def rank(models: str, store: str) -> Answer:
    """Two queries of the store. A model is named METHOD-COHORT. The tests of the ranks are left out."""
    client, wanted = mlflow.MlflowClient(store), set(models.split(","))
    names = {one.run_id: one.name for one in client.search_model_versions() if f"{one.name}@{one.version}" in wanted}
    experiments = [one.experiment_id for one in client.search_experiments()]
    runs = client.search_runs(experiments, f"attributes.run_id IN {tuple(names)}")
    rows = [(*names[run.info.run_id].split("-", 1), run.data.metrics["c_index"]) for run in runs]
    figures = pd.DataFrame(rows, columns=["name", "cohort", "c"]).pivot(index="cohort", columns="name", values="c")
    table = pd.DataFrame({"mean_rank": figures.rank(axis=1, ascending=False).mean(), "mean_figure": figures.mean()})
    return Answer(table, lambda axes: axes.barh(table.index, table["mean_rank"]))
