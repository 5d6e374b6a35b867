import numpy as np
import pytest
from sklearn.metrics import balanced_accuracy_score

from prognosig_training.cohort import Features, Labels
from prognosig_training.learners.marker_panels import marker_panels
from prognosig_training.learners.markers import MarkerRidge
from simulation import cell_model


@pytest.mark.parametrize("equal_priors", [False, True])
def test_a_yardstick_with_the_models_genes_does_as_well_as_the_model(equal_priors):
    random = np.random.default_rng(0)
    codes = random.choice(4, 2300, p=[0.6, 0.25, 0.1, 0.05])
    x = random.normal(size=(2300, 400))
    x[:, :200] += random.normal(0, 0.2, (4, 200))[codes]
    features, labels = Features(x, np.arange(400), x[:, :0]), Labels(codes, list("abcd"), False, np.arange(2300))
    train, test, signal = np.arange(300), np.arange(300, 2300), np.arange(200)
    model = MarkerRidge(equal_priors=equal_priors).fit(features[train].keeping(signal), labels[train])
    outputs = marker_panels(
        features[train], labels[train], features[test], [signal, signal + 200], alike=True, equal_priors=equal_priors
    )
    own, same, noise = (
        balanced_accuracy_score(codes[test], one.argmax(axis=1)) for one in (model.predict(features[test]), *outputs)
    )
    assert same == pytest.approx(own, abs=0.04)
    assert noise < 0.3 < 0.6 < same


def test_a_cell_model_is_compared_with_random_panels_by_default():
    [panels] = [one for one in cell_model().card.evidence.yardsticks if one.kind == "random"]
    assert (len(panels.panels), panels.genes) == (19, 50)
