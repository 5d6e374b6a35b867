import asyncio

import httpx
import pytest

from prognosig_registry.scoring.scorer import Scorer
from prognosig_serving.pool import ModelPool
from servers import application
from simulation import as_samples, cells, patients

NEW, CLINICAL = patients(12, seed=1)
PATIENTS, CELLS = as_samples(NEW, CLINICAL), as_samples(cells(12).to_df())


def answers(store, model, bodies):
    """Sent one by one, and then all at once."""

    async def run():
        transport = httpx.ASGITransport(application(ModelPool(store)))
        client = httpx.AsyncClient(transport=transport, base_url="http://127.0.0.1")
        path = f"/v1/models/{model}/predict"
        apart = [await client.post(path, json=body) for body in bodies]
        together = await asyncio.gather(*(client.post(path, json=body) for body in bodies))
        return [one.json() for one in apart], [one.json() for one in together]

    return asyncio.run(run())


@pytest.mark.parametrize(("model", "samples"), [("risk", PATIENTS), ("grade", PATIENTS), ("cell", CELLS)])
def test_requests_scored_together_get_the_answers_they_get_alone(registered, monkeypatch, model, samples):
    def changed(at, **fields):
        return {"samples": [samples[at] | fields]}

    bodies = [
        *({"samples": samples[at : at + count]} for at, count in [(0, 1), (1, 3), (4, 1)]),
        changed(5, id=None),
        changed(6, expression={gene: -50.0 * value for gene, value in samples[6]["expression"].items()}),
        changed(7, expression=samples[7]["expression"] | {"ESR1": None}),
        changed(8, expression=dict(reversed(samples[8]["expression"].items()))),
        changed(9, clinical={}),
        changed(10) | {"explain": True},
    ]
    sizes, score = [], Scorer.score

    def counted(self, batch, explain):
        sizes.append(len(batch[0].samples))
        return score(self, batch, explain=explain)

    monkeypatch.setattr(Scorer, "score", counted)
    apart, together = answers(registered, model, bodies)
    assert together == apart
    assert max(sizes) >= 8
    assert {one["status"] for answer in apart for one in answer["predictions"]} == {"ok", "refused"}


def test_a_fault_falls_on_its_own_request(registered, monkeypatch):
    score = Scorer.score
    monkeypatch.setattr(
        Scorer,
        "score",
        lambda self, batch, explain: 1 / 0 if NEW.index[1] in batch[0].samples else score(self, batch),
    )
    apart, together = answers(registered, "risk", [{"samples": [one]} for one in PATIENTS[:3]])
    assert together == apart
    assert [one.get("status") for one in together] == [None, 500, None]
