import io
import json

import numpy as np
import pandas as pd
import pytest
from starlette.responses import PlainTextResponse
from starlette.testclient import TestClient

import prognosig
from prognosig_contracts.errors import InputError
from prognosig_registry.flavour import PyfuncModel
from prognosig_registry.scoring.scorer import Scorer
from prognosig_registry.store.location import Store
from prognosig_serving.app import Application
from prognosig_serving.pool import ModelPool
from prognosig_serving.routes import Routes
from prognosig_training.methods import method_for
from simulated_proteins import as_fasta, mutated, proteins, residues
from simulation import as_samples, fitted, grade_model, patients, recipe_for, register

KNOWN, NEW = proteins(), proteins(10, seed=1)
FASTA = {"content-type": "text/x-fasta"}


def cohort_of(sequences, labels, **options):
    recipe = recipe_for("secretome", sequences, labels, **{"label": "secreted"} | options)
    return method_for(recipe).own_cohort(recipe)


def written(path, text):
    path.write_text(text)
    return path


@pytest.fixture(scope="module")
def blood(tmp_path_factory):
    """In a store of its own, beside `grade`. The last 20 proteins have no label."""
    folder = tmp_path_factory.mktemp("proteins")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PROGNOSIG_HOME", str(folder))
        fasta = written(folder / "known.fa", as_fasta(KNOWN.sequence))
        model = fitted("secretome", fasta, KNOWN[["secreted"]][:100], label="secreted", set={"caveat": "Simulated."})
        register(Store.from_environment(), model, "blood")
        register(Store.from_environment(), grade_model(), "grade")
        yield prognosig.load("blood")


@pytest.fixture(scope="module")
def client(blood):
    routes = Routes(ModelPool(Store.from_environment()))
    return TestClient(Application(routes.table(), PlainTextResponse("up"), ()), base_url="http://127.0.0.1")


def test_every_interface_gives_the_same_right_answers(blood, client, cli, tmp_path):
    fasta = written(tmp_path / "new.fa", as_fasta(NEW.sequence))
    response = blood.respond(fasta)
    assert [one["label"] for one in response["predictions"]] == list(NEW.secreted)
    assert json.loads(cli("predict", "blood", fasta, "--json")[1]) == response
    assert client.post("/v1/models/blood/predict", content=fasta.read_bytes(), headers=FASTA).json() == response
    pd.testing.assert_frame_equal(PyfuncModel(Scorer(blood.bundle)).predict(NEW), blood.predict(fasta))


def test_a_bad_sequence_is_refused_and_changes_no_other_answer(blood, cli, tmp_path):
    fasta = written(tmp_path / "new.fa", f">dna\n{'ACGT' * 30}\n>empty\n" + as_fasta(NEW.sequence[:1]))
    status, output, _ = cli("predict", "blood", fasta, "--json")
    dna, empty, good = json.loads(output)["predictions"]
    assert (status, dna["status"], empty["status"]) == (3, "refused", "refused")
    assert good["probabilities"] == pytest.approx(blood.respond(NEW)["predictions"][0]["probabilities"], abs=1e-12)


def test_two_files_may_hold_variants_under_one_name(blood):
    answers = blood.predict([NEW[:1], NEW[1:2].set_axis(NEW.index[:1])])
    assert list(answers.label) == ["yes", "no"]


def test_expression_and_proteins_are_not_taken_for_each_other(blood, client):
    expression, fasta = patients(2)[0], as_fasta(NEW.sequence)
    with pytest.raises(InputError, match="holds no protein sequences"):
        blood.predict(expression)
    answer = client.post("/v1/models/blood/predict", json={"samples": as_samples(expression)}).json()
    assert all("as FASTA" in one["notes"][0]["message"] for one in answer["predictions"])
    assert (
        "only a `secretome`" in client.post("/v1/models/grade/predict", content=fasta, headers=FASTA).json()["detail"]
    )


@pytest.mark.parametrize("name", ["blood", "grade"])
def test_a_profile_is_answered_by_the_models_that_can_read_it(client, name):
    body, headers = as_fasta(NEW.sequence), FASTA
    if name == "grade":
        body, headers = patients(2)[0].to_csv(), {"content-type": "text/csv"}

    def scored(query):
        results = client.post(f"/v1/profile{query}", content=body, headers=headers).json()["results"]
        return {one["model"]["name"]: one["predictions"][0]["status"] == "ok" for one in results}

    assert scored("") == {name: True}
    assert scored("?models=blood,grade") == {"blood": False, "grade": False, name: True}


def test_the_card_speaks_of_proteins_and_states_the_limits(blood, cli):
    text = " ".join(cli("models", "show", "blood")[1].split())
    for words in ("100 proteins", "no proven negative", "Detected is not secreted", "not independent", "Simulated."):
        assert words in text
    assert "patient" not in text


def test_what_needs_a_cohort_says_so(blood):
    with pytest.raises(InputError, match="same on every platform"):
        prognosig.adapt("blood", reference=NEW, name="other", same_case_mix=True)
    with pytest.raises(InputError, match="homologues"):
        prognosig.validate("blood", expression=NEW, clinical=NEW, label="secreted")


def test_homologues_do_not_carry_their_labels_across_folds():
    """Labels are random by family, so only a split through the families could predict them."""
    random = np.random.default_rng(0)
    ancestors = [residues(random, 150) for _ in range(40)]
    sequences = [mutated(random, one, 0.05) for one in ancestors for _ in range(5)]
    table = pd.DataFrame({"sequence": sequences, "secreted": np.arange(200) // 5 % 2}, [f"p{n}" for n in range(200)])
    model = fitted("secretome", table, table, label="secreted")
    assert not model.card.evidence.beats_chance
    held_out = pd.read_csv(io.BytesIO(model.files["proteins.csv"]), index_col="protein").loc[table.index]
    assert list(pd.factorize(held_out.family)[0]) == list(np.arange(200) // 5)


@pytest.mark.parametrize("named_by", ["gene", "accession"])
def test_labels_find_uniprot_records(tmp_path, named_by):
    accessions = [f"Q{number:05}" for number in range(len(KNOWN))]
    headers = [f"sp|{one}|X_HUMAN A protein GN={gene}" for one, gene in zip(accessions, KNOWN.index, strict=True)]
    fasta = written(tmp_path / "uniprot.fa", as_fasta(KNOWN.sequence.set_axis(headers)))
    labels = KNOWN[["secreted"]] if named_by == "gene" else KNOWN[["secreted"]].set_axis(accessions)
    assert list(cohort_of(fasta, labels[::-1]).outcome.codes) == list(KNOWN.secreted == "yes")


def test_isoforms_and_named_groups_share_a_family():
    table = KNOWN.reset_index().assign(id=[f"p{n:03}" for n in range(120)], clan=[*"aa", *[None] * 118])
    table.loc[3, "gene"] = table.gene[2]
    family = cohort_of(table, table.drop(columns="gene"), group="clan").outcome.patients
    assert (family[0], family[2], len(set(family))) == (family[1], family[3], 118)


def test_positive_makes_every_other_protein_a_negative():
    places = ["Blood"] * 10 + ["brain"] * 5 + [None, "brain"]
    labels = pd.DataFrame({"gene": [*KNOWN.index[:16], KNOWN.index[0]], "place": places})
    cohort = cohort_of(KNOWN, labels, label="place", set={"positive": "blood"})
    assert {gene for gene, code in zip(cohort.raw.samples, cohort.outcome.codes, strict=True) if code} == set(
        KNOWN.index[:10]
    )
    assert cohort.data.dropped == {"no usable value for place=blood": 1}


def test_rows_that_disagree_and_bad_sequences_are_counted():
    sequences = KNOWN.assign(sequence=["MKV", *KNOWN.sequence[1:]])
    labels = pd.concat([KNOWN[:-1], KNOWN[1:2].assign(secreted="yes"), KNOWN[2:3].assign(secreted="YES")])
    assert cohort_of(sequences, labels[["secreted"]]).data.dropped == {
        "no row in the table of labels": 1,
        "its rows disagree on secreted": 1,
        "not a whole protein sequence": 1,
    }


@pytest.mark.parametrize(
    ("sequences", "labels", "options", "cause"),
    [
        (KNOWN, None, {}, "--clinical"),
        (KNOWN, KNOWN.set_axis([f"other{n}" for n in range(120)]), {}, "No id is shared"),
        (KNOWN[:15], KNOWN, {}, "15 families"),
        (KNOWN.assign(sequence="ACGT" * 20), KNOWN, {}, "DNA"),
        (patients(30)[0], KNOWN, {}, "holds no protein sequences"),
        ([KNOWN, NEW], KNOWN, {}, "one FASTA file"),
        (KNOWN, KNOWN, {"genes": ["AURKA"]}, "takes no --genes"),
        (KNOWN, KNOWN, {"set": {"transform": "log2"}}, "transform is for expression"),
        (KNOWN, KNOWN, {"set": {"positive": "blood"}}, "Its values are: no, yes"),
    ],
)
def test_training_names_what_is_wrong(sequences, labels, options, cause):
    with pytest.raises(InputError, match=cause):
        cohort_of(sequences, labels, **options)


@pytest.mark.parametrize(("reaches", "label"), [("blood", "yes"), ("blood@1:No", "no")])
def test_a_panel_is_chosen_among_the_genes_predicted_to_reach(blood, reaches, label):
    expression, clinical = patients()
    called = set(blood.predict(KNOWN).query("label == @label").id)
    listed = [gene.lower() for gene in expression.columns[4:150]]
    options = {"label": "grade", "set": {"repeats": 1, "max_genes": 5, "random_panels": 0}}
    card = prognosig.train(
        "svm-rfe", name="panel", expression=expression, clinical=clinical, genes=listed, reaches=reaches, **options
    ).card
    assert set(card.genes) <= called
    assert card.data.candidate_genes == len(called & set(expression.columns[4:]))
    assert any("blood@1" in remark and "30 listed genes" in remark for remark in card.data.remarks)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"reaches": "grade"}, "takes a `secretome` model"),
        ({"reaches": "blood:maybe"}, "It has: no, yes"),
        ({"reaches": "blood", "genes": ["MKI67"]}, "none of the genes"),
        ({"genes": "blood"}, "--reaches blood"),
    ],
)
def test_a_restriction_that_cannot_apply_is_explained(blood, options, cause):
    expression, clinical = patients()
    with pytest.raises(InputError, match=cause):
        prognosig.train("svm-rfe", name="panel", expression=expression, clinical=clinical, label="grade", **options)


@pytest.mark.slow
def test_the_human_blood_model(shared):
    folder = shared / "data/reference"
    fasta, labels = folder / "proteins/human.fasta.gz", folder / "protein-atlas/secretome.csv.gz"
    model = fitted("secretome", fasta, labels, label="secretome_location", set={"positive": "Secreted to blood"})
    assert 0.88 < model.card.evidence.metrics["auc"].value < 0.93
    called = set(model.bundle.scoring.predicted_genes["yes"])
    assert {"ALB", "INS", "APOA1", "IL6"} <= called
    assert not {"TP53", "ACTB", "ESR1", "CFTR"} & called
