"""The grade and stage recipe. Every step is checked, and one of each kind is run."""

from pathlib import Path

import numpy as np
import pytest

from prognosig import study
from prognosig_contracts.steps import read_steps
from prognosig_training.progress import Progress

pytestmark = pytest.mark.slow
RECIPE = Path(__file__).parents[2] / "recipes/grade-stage.yaml"
RUN = {"raised", "grade-genes", "stage-genes", "grade-pathways", "grade-genes-in-nki", "breast-or-normal", "grade"}
RUN |= {"stage", "grade-3-for-nki", "grade-3-on-nki", "grade-3-on-nki on nki"}


@pytest.fixture(scope="module")
def made(shared, tmp_path_factory):
    planned = study.plan(read_steps(RECIPE, shared / "data"), {"set": {"repeats": 1}})
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PROGNOSIG_HOME", str(tmp_path_factory.mktemp("study")))
        steps = study.run([step for step in planned if step.name in RUN], Progress(), None)
        return {step.name: result for step, result in steps}


def test_grade_genes_are_of_the_cell_cycle_and_replicate(made):
    assert made["grade-pathways"].table["gene_set"][0] == "REACTOME_CELL_CYCLE"
    assert made["grade-genes-in-nki"].summary["share_replicated"] > 0.75


def test_tumour_and_high_grade_are_told_apart(made):
    assert made["breast-or-normal"].card.evidence.metrics["auc"].value > 0.99
    assert made["grade-3-on-nki on nki"].metrics["auc"].lower > 0.75


def test_stage_is_at_chance(made):
    assert made["stage-genes"].summary["monotone_at_fdr"] == 0
    assert not made["stage"].card.evidence.beats_chance


@pytest.mark.parametrize("name", ["grade", "stage"])
def test_level_probabilities_sum_to_one_and_follow_one_order(made, shared, name):
    answers = made[name].respond(shared / "data/breast/tcga-brca-paired/expression.parquet")["predictions"]
    chances = np.array([list(one["probabilities"].values()) for one in answers if one["status"] == "ok"])
    assert chances.shape[0] > 100
    np.testing.assert_allclose(chances.sum(axis=1), 1, atol=1e-6)
    assert (np.diff(chances[np.argsort(chances[:, -1]), 0]) <= 1e-6).all()
