import numpy as np
import pandas as pd
import pytest
from scipy.stats import linregress

from prognosig import analyze
from prognosig_contracts.errors import InputError
from simulation import GENES, cells, patients


def test_a_gene_that_follows_stage_is_found():
    """With two stages, the ANOVA is a regression on an indicator."""
    expression, clinical = patients()
    late = (clinical["stage"] == "Stage III").astype(float)
    expression["ESR1"] += 2 * late
    panel = expression[GENES[:6]]
    result = analyze.stage_anova(expression=expression, clinical=clinical, genes=list(panel), levels="I-II,III")
    overall, alone = linregress(late, ((panel - panel.mean()) / panel.std()).mean(axis=1)), linregress(late, panel.ESR1)
    assert result.summary["p_value"] == pytest.approx(overall.pvalue)
    assert result.summary["variance_explained"] == pytest.approx(overall.rvalue**2)
    best = result["genes"].iloc[0]
    assert (best["gene"], result.summary["genes_following_stage"]) == ("ESR1", 1)
    np.testing.assert_allclose([best["p_value"], best["variance_explained"]], [alone.pvalue, alone.rvalue**2])


def test_cells_count_as_their_patients():
    data = cells()
    data.obs["stage"] = np.where(data.obs["donor"] < "d3", "I", "II")
    assert analyze.stage_anova(expression=data, genes=GENES[:20]).table["patients"].tolist() == [3, 3]
    with pytest.raises(InputError, match="3 patients in 1 stages"):
        analyze.stage_anova(expression=data, genes=GENES[:20], where="stage=I")
    with pytest.raises(InputError, match="several stages"):
        analyze.stage_anova(expression=data, genes=GENES[:20], group="cell_type")
    with pytest.raises(InputError, match="Name the patient column"):
        analyze.stage_anova(expression=data, genes=GENES[:20], group="none")
    data.obs = pd.DataFrame(data.obs["stage"])
    with pytest.raises(InputError, match="Name the patient column"):
        analyze.stage_anova(expression=data, genes=GENES[:20])
