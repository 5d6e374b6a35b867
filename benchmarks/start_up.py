"""The time until a first answer: of the command line, and of a server that has just been started."""

from collections.abc import Iterator

import numpy as np

import prognosig
from common import SCRATCH, print_table, timed
from peers.pyfunc_models import save_peer
from served_models import cox
from serving import PEERS, peer_server, server

RUNS = 5


def command(*arguments: object) -> tuple[float, float, str]:
    return sorted(timed(*arguments) for _ in range(RUNS))[RUNS // 2]


def rows() -> Iterator[list[str]]:
    served = cox()
    save_peer(served.peer, SCRATCH / "peer")
    served.requests["1 sample"].to_csv(one := SCRATCH / "one.csv", index_label="sample")
    seconds, peak, _ = command("-m", "prognosig", "--help")
    yield ["`prognosig --help`", f"{seconds:.2f} s", f"{peak * 1e3:.0f} MB", ""]

    ours, peak, table = command("-m", "prognosig", "predict", "cox", one)
    yield ["`prognosig predict`, one sample", f"{ours:.2f} s", f"{peak * 1e3:.0f} MB", ""]
    score = float(table.split()[1].split(",")[2])
    for title, model, pick in (
        ("`mlflow.pyfunc.load_model` of a lifelines model, and one call", SCRATCH / "peer", ""),
        ("The same of Prognosig's registered model", "models:/cox@champion", ".risk_score"),
    ):
        code = (
            f"import mlflow, pandas; mlflow.set_tracking_uri({prognosig.tracking_uri()!r});"
            f"print(mlflow.pyfunc.load_model('{model}').predict(pandas.read_csv('{one}', index_col=0)){pick}[0])"
        )
        seconds, peak, printed = command("-c", code)
        np.testing.assert_allclose(float(printed), score, atol=1e-6)
        yield [title, f"{seconds:.2f} s", f"{peak * 1e3:.0f} MB", f"{seconds / ours:.1f}x"]

    ready: dict[str, list[float]] = {}
    for _ in range(RUNS):
        for name in ("prognosig", *PEERS):
            with peer_server(name) if name in PEERS else server([name, "serve"], "/readyz") as (_, seconds):
                ready.setdefault(name, []).append(seconds)
    for name, runs in ready.items():
        ratio = f"{np.median(runs) / np.median(ready['prognosig']):.1f}x" if name in PEERS else ""
        yield [f"`{name}{' models' * (name == 'mlflow')} serve`, until ready", f"{np.median(runs):.2f} s", "", ratio]


if __name__ == "__main__":
    print_table(["Start", "Time", "Peak memory", "Over Prognosig's"], rows())
