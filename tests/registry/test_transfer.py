import io
import json
import warnings
import zipfile
from dataclasses import replace
from datetime import UTC, datetime

import mlflow
import onnx
import pytest
from hypothesis import given
from hypothesis import strategies as st
from onnx import helper

import prognosig
from prognosig import Model, PrognosigError
from prognosig_contracts.errors import StoreError
from prognosig_contracts.evidence import Validation
from prognosig_registry import archive
from prognosig_registry.archive import pack, read_archive
from prognosig_registry.bundle import FORMAT_VERSION, read_bundle
from prognosig_registry.fingerprints import FINGERPRINTS
from prognosig_registry.scoring.cases import with_cases
from prognosig_registry.store import transfer
from prognosig_registry.store.location import Store
from prognosig_registry.store.reports import read_report
from prognosig_registry.store.transfer import export_model, import_model
from prognosig_registry.store.validations import attach
from prognosig_training.validation.fingerprints import Fingerprints
from prognosig_training.validation.overlap import stored_fingerprints
from simulation import SURVIVAL, grade_model, patients, register, risk_model

NEW, CLINICAL = patients(80, seed=5)


@pytest.mark.slow
def test_a_model_moves_with_its_evidence_but_not_its_fingerprints(store, cli, tmp_path, monkeypatch):
    risk = Model(risk_model().bundle)
    risk.files = risk_model().files | {"report.html": b"<p>the report</p>"}
    register(store, risk, "m")
    prognosig.validate("m", expression=NEW, clinical=CLINICAL, **SURVIVAL, cohort="abroad")
    before, report = prognosig.load("m"), read_report(store, "m", "abroad")
    file = tmp_path / "m-1.prognosig"
    assert cli("models", "export", "m", "-o", tmp_path)[:2] == (0, f"{file}\n")
    assert set(read_archive(file).extras) == {"report.html", "genes.csv", "selection.csv", "validation-1.html"}
    assert not any(b"patient-" in content for content in map(zipfile.ZipFile(file).read, archive.FILES))
    assert cli("models", "export", "m", "-o", tmp_path / "own.prognosig", "--with-fingerprints")[0] == 0

    monkeypatch.setenv("PROGNOSIG_HOME", str(tmp_path / "another lab"))
    other = Store.from_environment()
    card = json.loads(cli("models", "import", file, "--json")[1])
    assert (card["name"], card["version"], card["aliases"]) == ("m", 1, ["champion"])
    after = prognosig.load("m")
    assert after.respond(NEW, CLINICAL) == before.respond(NEW, CLINICAL)
    assert [one.evidence for one in after.card.validations] == [one.evidence for one in before.card.validations]
    assert (read_report(other, "m"), read_report(other, "m", "abroad")) == (b"<p>the report</p>", report)
    monkeypatch.setenv("MLFLOW_TRACKING_URI", other.uri)
    assert set(mlflow.pyfunc.load_model("models:/m/1").predict(NEW.join(CLINICAL))["status"]) >= {"ok"}

    assert import_model(other, tmp_path / "own.prognosig").card.aliases == ["challenger"]
    trained_on, outcomes = patients()
    with pytest.raises(PrognosigError, match="were in the training set"):
        prognosig.validate("m@2", expression=trained_on[:60], clinical=outcomes, **SURVIVAL)


def test_export_guards_other_files_and_embedded_samples(registered, tmp_path):
    with pytest.raises(PrognosigError, match="End its name with"):
        export_model(registered, "risk", tmp_path / "cohort.csv")
    bundle = grade_model().bundle
    holder = Model(replace(bundle, card=bundle.card.model_copy(update={"embeds_samples": True})))
    holder.files = {}
    register(registered, holder, "neighbours")
    with pytest.raises(PrognosigError, match="--with-samples"):
        export_model(registered, "neighbours", tmp_path)
    assert not list(tmp_path.iterdir())
    assert export_model(registered, "neighbours", tmp_path, with_samples=True).is_file()


def validated_on(*cohorts, zone=UTC):
    evidence, created = risk_model().card.evidence, datetime(2026, 1, 1, tzinfo=zone)
    fields = {"endpoint": "overall survival", "evidence": evidence, "run_id": "", "created": created}
    return with_card(validations=[Validation(cohort=one, checksum=one.encode().hex(), **fields) for one in cohorts])


def test_importing_again_finishes_an_import_that_was_interrupted(registered, tmp_path, monkeypatch):
    (file := tmp_path / "m.prognosig").write_bytes(validated_on("Leeds", "York"))

    def attach_one(store, card, validation, files):
        if validation.cohort == "York":
            raise StoreError("The store has gone.")
        attach(store, card, validation, files)

    with monkeypatch.context() as patch:
        patch.setattr(transfer, "attach", attach_one)
        with pytest.raises(PrognosigError, match="resumed@1 lacks validations until you import the file again"):
            import_model(registered, file, "resumed")
    card = import_model(registered, file, "resumed").card
    assert (card.version, card.aliases) == (1, ["champion"])
    assert [one.cohort for one in card.validations] == ["Leeds", "York"]
    assert import_model(registered, file, "resumed").card.version == 2


def test_an_imported_adaptation_knows_only_the_fingerprints_that_it_came_with(registered, tmp_path):
    own = Fingerprints.model_validate_json(risk_model().files[FINGERPRINTS])
    adapted = prognosig.adapt("risk", reference=NEW * 1.5 + 3, name="array", same_case_mix=True)
    assert stored_fingerprints(adapted.card, registered) == own
    # The store still has a risk@1, as another lab's may, with other patients.
    for expected in (None, own):
        file = export_model(registered, "array", tmp_path, with_fingerprints=bool(expected))
        assert stored_fingerprints(import_model(registered, file, "array-abroad").card, registered) == expected


def test_fingerprints_damaged_in_the_store_stop_a_validation_with_a_remedy(registered):
    model = Model(risk_model().bundle)
    model.files = {FINGERPRINTS: risk_model().files[FINGERPRINTS][:-9]}
    register(registered, model, "smudged")
    with pytest.raises(PrognosigError, match=r"fingerprints\.json of smudged@1 is damaged.*Restore it"):
        prognosig.validate("smudged", expression=NEW, clinical=CLINICAL, **SURVIVAL)


def sound():
    return with_cases(risk_model().bundle)


def zipped(*more, method=zipfile.ZIP_DEFLATED, **changed):
    with zipfile.ZipFile(packed := io.BytesIO(), "w", method) as file, warnings.catch_warnings(action="ignore"):
        for name, content in [*sound().files().items(), *more]:
            if (content := changed.get(str(name).partition(".")[0], content)) is not None:
                file.writestr(name, content)
    return packed.getvalue()


def with_card(**fields):
    return pack(replace(sound(), card=sound().card.model_copy(update=fields)), {})


def with_fingerprints(**fields):
    return zipped((FINGERPRINTS, json.dumps(json.loads(risk_model().files[FINGERPRINTS]) | fields)))


def understated():
    """Its directory says that the report is 10 bytes."""
    content = zipped(("report.html", bytes(3 << 20)))
    return content.replace((3 << 20).to_bytes(4, "little"), (10).to_bytes(4, "little"))


ARCHIVES = {
    "not a zip": (lambda: b"gene,a\n", "damaged"),
    "cut short": (lambda: zipped()[:-200], "damaged"),
    "a path upwards": (lambda: zipped(("../escaped", b"x")), "also holds '../escaped'"),
    "MLflow's metadata": (lambda: zipped(("MLmodel", b"loader_module: other")), "also holds 'MLmodel'"),
    "one name twice": (lambda: zipped(("card.json", b"{}")), "one name"),
    "too large": (lambda: zipped(("report.html", bytes(5 << 20))), "unpacks to over"),
    "an understated size": (understated, "damaged"),
    "another method": (lambda: zipped(method=zipfile.ZIP_BZIP2), "packed again"),
    "no learner": (lambda: zipped(learner=None), "learner.onnx cannot be read"),
    "no cases": (lambda: zipped(cases=None), "cases.json cannot be read"),
    "edited": (lambda: zipped(scoring=b"{}"), "does not match its checksum"),
    "too new": (lambda: zipped(manifest=json.dumps({"format_version": FORMAT_VERSION + 1})), "Upgrade"),
    "a path as its name": (lambda: with_card(name="../m"), "cannot name a model"),
    "a time without a zone": (lambda: validated_on("York", zone=None), "validations is malformed"),
    "fingerprints cut short": (lambda: zipped((FINGERPRINTS, b"{")), "is damaged: Invalid JSON"),
    "fingerprints of fewer genes": (lambda: with_fingerprints(centre=[0]), "differ in length"),
    "fingerprints of fewer sums": (lambda: with_fingerprints(sums=[[0]]), "is damaged: sums"),
    "another learner": (lambda: pack(replace(sound(), learner=grade_model().bundle.learner), {}), "fit together"),
}


@pytest.mark.parametrize("kind", ARCHIVES)
def test_a_bad_archive_is_refused_and_nothing_is_written(kind, store, cli, tmp_path, monkeypatch):
    monkeypatch.setattr(archive, "MAX_BYTES", 4 << 20)
    make, message = ARCHIVES[kind]
    (file := tmp_path / "m.prognosig").write_bytes(make())
    status, _, said = cli("models", "import", file)
    assert (status, list(tmp_path.iterdir())) == (2, [file])
    assert message in said


@given(st.data())
def test_a_changed_byte_is_refused_or_changes_nothing(tmp_path_factory, data):
    content = bytearray(pack(bundle := sound(), {}))
    content[data.draw(st.integers(-400, 100))] ^= data.draw(st.integers(1, 255))
    (file := tmp_path_factory.getbasetemp() / "changed.prognosig").write_bytes(content)
    try:
        read = read_archive(file).bundle
    except PrognosigError:
        return
    assert read.files() == bundle.files()


def outside(tensor):
    onnx.external_data_helper.set_external_data(tensor, "weights.bin")
    tensor.ClearField("raw_data")
    return tensor


def add_attribute(model, value):
    model.graph.node[0].attribute.append(helper.make_attribute("extra", value))


GRAPHS = {
    "external data": lambda model: outside(model.graph.initializer[0]),
    "holds external data": lambda model: add_attribute(model, outside(onnx.TensorProto(raw_data=b"1"))),
    "'com.microsoft.": lambda model: setattr(model.graph.node[0], "domain", "com.microsoft"),
    "'Loop'": lambda model: setattr(model.graph.node[0], "op_type", "Loop"),
    "subgraph": lambda model: add_attribute(model, onnx.GraphProto(name="inner")),
    "functions": lambda model: model.functions.add(name="MatMul"),
    "sparse tensors": lambda model: model.graph.sparse_initializer.add().dims.append(1),
}


@pytest.mark.parametrize("message", GRAPHS)
def test_a_graph_that_is_more_than_arithmetic_is_refused_on_every_load(message, store, tmp_path):
    model = onnx.load_from_string(sound().learner)
    GRAPHS[message](model)
    bundle = replace(sound(), learner=model.SerializeToString())
    digest = bundle.write(tmp_path)
    (file := tmp_path / "m.prognosig").write_bytes(pack(bundle, {}))
    for load in (lambda: read_bundle(tmp_path, digest), lambda: import_model(store, file)):
        with pytest.raises(PrognosigError, match=message):
            load()
