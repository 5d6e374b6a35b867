import asyncio
import shutil
import threading
from dataclasses import replace

import pytest

import prognosig
from prognosig_registry import bundle as bundles
from prognosig_registry import flavour
from prognosig_registry.archive import pack
from prognosig_registry.scoring.cases import with_cases
from prognosig_serving import pool as pools
from prognosig_serving.pool import ModelPool
from prognosig_serving.sources import Exports, Registry
from servers import client_of, corrupt
from simulation import grade_model, register, risk_model


def served(pool, reference="m"):
    """The version that answers after the next poll, or else the status."""
    asyncio.run(pool.refresh())
    response = client_of(None, pool=pool).get(f"/v1/models/{reference}")
    return response.json().get("version", response.status_code)


def test_the_pool_follows_the_registry_outlives_it_and_restarts_without_it(store):
    pool = ModelPool(store)
    assert served(pool) == 404
    register(store, grade_model(), "m")
    register(store, grade_model(), "m")
    assert served(pool) == 1
    prognosig.promote("m")
    assert served(pool) == 2
    for damage in (lambda: store.database.write_text("ruined" * 100), store.database.unlink):
        damage()
        for one in (pool, ModelPool(store)):
            assert [served(one, reference) for reference in ("m", "m@1", "other")] == [2, 1, 503]
    client = client_of(store, pool=pool)
    assert client.get("/v1/models").json()["models"][0]["aliases"] == {"champion": 2}
    assert "prognosig_store_up 0" in client.get("/metrics").text
    shutil.rmtree(store.home / "bundles")
    assert served(pool) == 2


def with_wrong_cases(bundle):
    cases = [case.model_copy(update={"expected": {"risk_score": 9.0}}) for case in with_cases(bundle).cases]
    return replace(bundle, cases=cases)


def test_the_last_good_champion_stays_until_a_sound_one_comes(store, monkeypatch, caplog):
    register(store, grade_model(), "m")
    pool = ModelPool(store)
    assert served(pool) == 1
    register(store, risk_model(), "m")
    corrupt(store, "m@2")
    with monkeypatch.context() as patch:
        patch.setattr(bundles, "FORMAT_VERSION", 99)
        register(store, risk_model(), "m")
    with monkeypatch.context() as patch:
        patch.setattr(flavour, "with_cases", with_wrong_cases)
        register(store, risk_model(), "m")
    for number, cause in {2: "checksum", 3: "format 99", 4: "self-test"}.items():
        store.client().set_registered_model_alias("m", "champion", str(number))
        assert [served(pool), served(ModelPool(store)), served(pool, f"m@{number}")] == [1, 1, 503]
        assert cause in caplog.text
    client = client_of(store, pool=pool)
    assert client.get("/v1/models").json()["models"][0]["aliases"]["champion"] == 1
    assert "prognosig_rejected_champions 1" in client.get("/metrics").text
    # The same files as the corrupt version's, which this puts back in the cache.
    register(store, risk_model(), "m")
    store.client().set_registered_model_alias("m", "champion", "5")
    assert served(pool) == 5


def test_a_registry_that_hangs_delays_no_known_model(registered, monkeypatch):
    pool, release = ModelPool(registered), threading.Event()
    served(pool, "risk")
    monkeypatch.setattr(Registry, "catalog", lambda self: release.wait(30))

    async def ask():
        poll = asyncio.create_task(pool.refresh())
        assert (await pool.catalog(patience=0.01)).find("risk")
        assert (await pool.get("risk")).card.version == 1
        with pytest.raises(prognosig.PrognosigError, match="slow to answer"):
            await pool.get("other")
        assert not poll.done()
        release.set()

    asyncio.run(ask())


def test_a_default_profile_does_not_wait_for_a_champion_that_is_being_tried_again(store, monkeypatch):
    monkeypatch.setattr(pools, "RETRY_SECONDS", 0)
    register(store, grade_model(), "sound")
    register(store, risk_model(), "m")
    corrupt(store, "m@1")
    pool, fetched = ModelPool(store), []
    assert served(pool) == 503
    monkeypatch.setattr(Registry, "fetch", lambda self, version: fetched.append(version.name))
    assert [one.card.name for one in asyncio.run(pool.champions())] == ["sound"]
    assert fetched == []
    asyncio.run(pool.refresh())
    assert fetched == ["m"]


def export(folder, version, aliases=(), name="m"):
    bundle = with_cases(risk_model().bundle).as_version(name, version, aliases)
    (file := folder / f"{name}-{version}.prognosig").write_bytes(pack(bundle, {}))
    return file


def test_a_folder_of_exports_is_followed(tmp_path):
    pool = ModelPool(Exports(tmp_path))
    export(tmp_path, 1, ["champion"])
    export(tmp_path, 2, ["challenger"])
    assert [served(pool), served(pool, "m@latest")] == [1, 2]
    (tmp_path / "m-3.prognosig").write_bytes(b"PK, still being copied")
    assert served(pool) == 1
    newest = export(tmp_path, 3, ["champion"])
    assert served(pool) == 3
    newest.write_bytes(b"ruined")
    assert served(pool) == 3
    newest.unlink()
    assert served(pool) == 1
    assert served(ModelPool(Exports(tmp_path / "m-2.prognosig"))) == 2


def test_other_versions_are_loaded_once_and_few_are_kept(tmp_path, monkeypatch):
    monkeypatch.setattr(pools, "MAX_OTHER_VERSIONS", 2)
    for number in range(1, 5):
        export(tmp_path, number, ["champion"] if number == 1 else [])
        export(tmp_path, 1, name=f"other-{number}")
    pool = ModelPool(Exports(tmp_path))

    async def ask():
        champions = await pool.champions()
        first, again = await asyncio.gather(pool.get("m@2"), pool.get("m@2"))
        assert first is again
        _, last = await pool.get("m@3"), await pool.get("m@4")
        assert await pool.get("m@4") is last
        assert await pool.get("m@2") is not first
        assert (len(champions), await pool.champions()) == (5, champions)

    asyncio.run(ask())


def test_an_unsound_export_is_counted_and_passed_over_after_a_restart_too(tmp_path):
    export(tmp_path, 1, ["champion"])
    wrong = with_wrong_cases(risk_model().bundle).as_version("m", 2, ["champion"])
    (tmp_path / "m-2.prognosig").write_bytes(pack(wrong, {}))
    (tmp_path / "m-3.prognosig").write_bytes(b"ruined")
    pool = ModelPool(Exports(tmp_path))
    assert (served(pool), pool.rejected_champions) == (1, 2)
    export(tmp_path, 2, ["champion"])
    (tmp_path / "m-3.prognosig").unlink()
    assert (served(pool), pool.rejected_champions) == (2, 0)


def test_a_version_exported_again_under_another_file_name_is_promoted(tmp_path):
    export(tmp_path, 1, ["champion"])
    export(tmp_path, 2, ["champion"]).rename(tmp_path / "m-2 (1).prognosig")
    export(tmp_path, 2, ["challenger"])
    assert served(ModelPool(Exports(tmp_path))) == 2
