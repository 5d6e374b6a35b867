import numpy as np
import pytest

from prognosig_contracts.evidence import Evidence
from prognosig_contracts.verdict import verdict
from prognosig_training.cells.donors import allowing_for_donors
from prognosig_training.cohort import Labels
from prognosig_training.evaluation.intervals import estimates
from prognosig_training.evaluation.metrics import measure
from simulation import cells, fitted


def evidence_for(hits, codes, donors):
    classes, folds = codes.max() + 1, donors.max() + 1
    labels, output = Labels(codes, list("abcd"[:classes]), False, donors), np.eye(classes)[(codes + ~hits) % classes]
    metrics = estimates([measure(labels, output, [np.arange(len(codes))])], donors, folds)
    shared = Evidence(scheme="", samples=len(codes), beats_chance=False, chance=1 / classes, metrics=metrics)
    return allowing_for_donors(shared, output[None], labels, folds)


@pytest.mark.parametrize("rare_donors", [2, 3])
def test_the_interval_covers_when_a_class_comes_from_few_donors(rare_donors):
    random, covered = np.random.default_rng(0), []
    donors = np.repeat(np.r_[np.arange(12), np.arange(rare_donors)], 60)
    codes = np.repeat([0, 1], [12 * 60, rare_donors * 60])
    for _ in range(200):
        # A donor's cells of the rare class are mostly right or mostly wrong together.
        chances = np.r_[random.beta(38, 2, 12), random.beta(0.7, 0.3, rare_donors)]
        hits = random.random(len(codes)) < np.repeat(chances, 60)
        interval = evidence_for(hits, codes, donors).metrics["balanced_accuracy"]
        covered.append(interval.lower <= (0.95 + 0.7) / 2 <= interval.upper)
    assert np.mean(covered) >= 0.93


def test_faultless_labels_beat_chance_with_enough_donors_of_each_class():
    right, codes = np.ones(120, dtype=bool), np.arange(120) % 2
    assert evidence_for(right, codes, np.arange(120) // 30).beats_chance
    assert not evidence_for(right, codes, np.arange(120) % 4).beats_chance


def test_labels_that_only_follow_the_patient_are_exposed():
    data, random = cells(240), np.random.default_rng(0)
    donor = data.obs["donor"].str[1].astype(int).to_numpy()
    data.X = random.poisson(3 * random.gamma(2, 0.5, (6, data.n_vars))[donor])
    data.obs["subtype"] = np.array(list("aabbbc"))[donor]
    model = fitted("celltype", data, label="subtype", set={"max_genes": 60})
    evidence, sentences = model.card.evidence, " ".join(verdict(model.card))
    assert evidence.metrics["accuracy"].value < 0.6 < 0.9 < evidence.metrics["accuracy_random_folds"].value
    assert (evidence.beats_chance, evidence.classes["c"].sensitivity) == (False, None)
    assert "single patient cannot be evaluated, and its cells count as missed: c." in sentences
    assert "Random folds give" in sentences
    assert np.mean(model.predict(data[donor == 5].copy())["label"] == "c") > 0.9


def test_a_class_from_one_patient_does_not_make_the_others_seem_to_follow_the_patient():
    data = cells(180)
    data.obs.loc[data.obs["cell_type"] == "B", "donor"] = "d0"
    evidence = fitted("celltype", data, label="cell_type", set={"max_genes": 30, "inner_folds": 2}).card.evidence
    assert evidence.metrics["accuracy_random_folds"].value - evidence.metrics["accuracy"].value > 0.3
    assert [caveat for caveat in evidence.caveats if "Random folds" in caveat] == []
