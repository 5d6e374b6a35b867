import asyncio
import gzip
import io
import json
import os
import sys
import threading
import time
from threading import get_ident

import httpx
import numpy as np
import psutil
import pyarrow as pa
import pytest
from pyarrow import parquet

from prognosig_contracts.child import ChildError
from prognosig_contracts.errors import InputError, TooLargeError
from prognosig_contracts.files import Upload, formats
from prognosig_contracts.files.typed import ArrowGrid
from prognosig_registry.scoring.scorer import Scorer
from prognosig_serving import app, bodies, helper, lanes, visits
from prognosig_serving.helper import Helper
from prognosig_serving.parsing import Needs, parse_table
from prognosig_serving.pool import ModelPool
from servers import application, client_of
from simulation import as_samples, patients

NEW, CLINICAL = patients(2, seed=1)
ONE = json.dumps({"samples": as_samples(NEW[:1], CLINICAL)}).encode()
PREDICT, JSON = "/v1/models/risk/predict", {"Content-Type": "application/json"}


@pytest.fixture(scope="module")
def pool(registered):
    asyncio.run((pool := ModelPool(registered)).refresh())
    return pool


def connect(pool):
    return httpx.AsyncClient(transport=httpx.ASGITransport(application(pool)), base_url="http://127.0.0.1")


@pytest.mark.parametrize(
    ("limit", "other"), [((app, "MAX_REQUESTS", 2), 429), ((visits, "MAX_HELD_BYTES", 4 << 20), 200)]
)
def test_past_a_limit_on_concurrency_the_answer_is_429_until_there_is_room(pool, monkeypatch, limit, other):
    monkeypatch.setattr(*limit)
    upload = ONE + b" " * bodies.INLINE_BYTES

    async def run():
        client, finish = connect(pool), asyncio.Event()

        async def slowly():
            yield upload
            await finish.wait()

        held = [asyncio.create_task(client.post(PREDICT, content=slowly(), headers=JSON)) for _ in range(2)]
        await asyncio.sleep(0.05)
        refused = await client.post(PREDICT, content=upload, headers=JSON)
        assert (refused.status_code, refused.headers["Retry-After"]) == (429, "1")
        assert (await client.post(PREDICT, content=ONE, headers=JSON)).status_code == other
        assert [(await client.get(path)).status_code for path in ("/readyz", "/metrics")] == [200, 200]
        finish.set()
        assert [one.status_code for one in await asyncio.gather(*held)] == [200, 200]
        assert (await client.post(PREDICT, content=upload, headers=JSON)).status_code == 200

    asyncio.run(run())


def test_a_body_that_never_ends_is_given_up(pool, monkeypatch):
    monkeypatch.setattr(bodies, "BODY_SECONDS", 0.01)

    async def endless():
        yield b"{"
        await asyncio.sleep(30)

    assert asyncio.run(connect(pool).post(PREDICT, content=endless(), headers=JSON)).status_code == 408


def test_large_uploads_wait_for_each_other_and_hold_up_nothing_else(pool):
    client, release = client_of(None, pool=pool), threading.Event()
    lanes._large.submit(release.wait, 30)
    answers = []
    large = threading.Thread(
        target=lambda: answers.append(client.post(PREDICT, content=ONE + b" " * lanes.LARGE_BYTES, headers=JSON))
    )
    large.start()
    small = client.post(PREDICT, content=ONE, headers=JSON).json()
    table = NEW[:1].join(CLINICAL).to_csv().encode()
    for content in (table, gzip.compress(table)):
        assert client.post(PREDICT, content=content, headers={"Content-Type": "text/csv"}).json() == small
    assert not answers
    release.set()
    large.join()
    assert answers[0].json() == small


def varint(number):
    number, encoded = number << 1, []
    while number:
        encoded.append(number & 127 | (128 if number > 127 else 0))
        number >>= 7
    return bytes(encoded)


@pytest.mark.skipif(sys.platform != "linux", reason="the limit on memory is Linux's")
def test_parquet_whose_footer_lies_meets_the_limit_on_memory(monkeypatch):
    monkeypatch.setattr(helper, "MAX_MEMORY_BYTES", 250 << 20)
    text = pa.LargeStringArray.from_buffers(1, pa.py_buffer(np.array([0, 260 << 20])), pa.py_buffer(bytes(260 << 20)))
    options = {"compression": "zstd", "use_dictionary": False, "write_statistics": False}
    parquet.write_table(pa.table({"sample": text, "AURKA": [9.0]}), sink := io.BytesIO(), **options)
    size = varint(parquet.read_metadata(sink).row_group(0).total_byte_size)
    before, _, after = sink.getvalue().rpartition(size)
    lying = before + b"\x82" + b"\x80" * (len(size) - 2) + b"\0" + after
    assert parquet.read_metadata(io.BytesIO(lying)).row_group(0).total_byte_size == 1
    own, needs = Helper(), [Needs(["AURKA"], [], False)]
    with pytest.raises(InputError, match=r"alloc|within 250 MiB"):
        own.call(parse_table, Upload(lying, "application/x-parquet"), needs, None)
    sound = own.call(parse_table, Upload(NEW.to_parquet(), "application/x-parquet"), needs, None)
    assert list(sound.batch[0].samples) == list(NEW.index)


def test_the_helper_keeps_no_body():
    own, needs = Helper(), [Needs(["AURKA"], [], False)]
    table = NEW.assign(padding=["x" * (4 << 20), ""]).to_parquet(compression=None)
    memory = []
    for _ in range(12):
        own.call(parse_table, Upload(table, "application/x-parquet"), needs, None)
        memory.append(psutil.Process(own.call(os.getpid)).memory_info().rss)
    assert memory[-1] - memory[3] < 2 * len(table)


def test_the_helper_is_replaced_when_it_takes_too_long_and_quotes_no_values(monkeypatch):
    monkeypatch.setattr(helper, "MAX_SECONDS", 0.2)
    own = Helper()
    with pytest.raises(TooLargeError, match=r"0\.2 seconds"):
        own.call(time.sleep, 30)
    with pytest.raises(ChildError, match="ValueError") as fault:
        own.call(float, "patient-1")
    assert "patient-1" not in str(fault.value)


@pytest.mark.parametrize("writer", [pa.ipc.new_stream, pa.ipc.new_file])
@pytest.mark.parametrize("kind", ["plain", "dictionary", "compressed", "views", "nulls"])
def test_only_arrow_that_cannot_expand_is_read_in_the_worker(pool, monkeypatch, writer, kind):
    """A few bytes can declare a dictionary of any length."""
    table = pa.Table.from_pandas(NEW.join(CLINICAL))
    site = table["site"].cast(pa.string_view()) if kind == "views" else table["site"]
    table = table.drop_columns("site").append_column("site", site.dictionary_encode() if kind == "dictionary" else site)
    empty = {f"empty{number}": pa.nulls(2) for number in range(5000 if kind == "nulls" else 0)}
    table = pa.table(dict(zip(table.column_names, table.columns, strict=True)) | empty)
    options = pa.ipc.IpcWriteOptions(compression="zstd" if kind == "compressed" else None)
    with writer(sink := io.BytesIO(), table.schema, options=options) as file:
        file.write(table)
    here = []
    monkeypatch.setattr(formats, "ArrowGrid", lambda opened: here.append(opened) or ArrowGrid(opened))
    response = client_of(None, pool=pool).post(PREDICT, content=sink.getvalue(), headers={"Content-Type": "text/csv"})
    assert [one["status"] for one in response.json()["predictions"]] == ["ok", "ok"]
    assert bool(here) == (kind == "plain")


@pytest.mark.parametrize(("samples", "lane"), [(1, None), (2, lanes._ordinary), (3, lanes._large)])
def test_a_small_body_that_asks_for_many_answers_leaves_the_event_loop(pool, monkeypatch, samples, lane):
    monkeypatch.setattr(lanes, "FEW_ANSWERS", 2)
    monkeypatch.setattr(lanes, "MANY_ANSWERS", 4)
    threads, score = set(), Scorer.score
    monkeypatch.setattr(Scorer, "score", lambda *given, **how: threads.add(get_ident()) or score(*given, **how))
    body = {"samples": [{"expression": {}}] * samples, "models": ["risk", "grade"]}
    assert asyncio.run(connect(pool).post("/v1/profile", json=body)).status_code == 200
    assert threads == {lane.submit(get_ident).result() if lane else get_ident()}
