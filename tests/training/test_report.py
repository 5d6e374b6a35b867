"""The report: what it shows, what it never shows, and that its formula is the model's."""

import re
from base64 import b64decode
from dataclasses import replace
from functools import cache
from html import unescape
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import roc_auc_score

import prognosig
from prognosig_contracts.evidence import DecisionCurve, Estimate, NetBenefit
from prognosig_contracts.verdict import validation_verdict
from prognosig_training import job
from prognosig_training.cohort import Context, Labels
from prognosig_training.draft import Finding
from prognosig_training.evaluation.assess import assess
from prognosig_training.evaluation.held_out import HeldOut, Trial
from prognosig_training.figures.evidence import decision_curve, roc
from prognosig_training.figures.matrices import confusion_matrix
from prognosig_training.figures.style import as_svg, styled
from prognosig_training.figures.survival import draw_kaplan_meier
from prognosig_training.report.heat_map import bins
from prognosig_training.report.on_paper import coefficients
from simulated_proteins import proteins
from simulation import DRIVERS, SURVIVAL, cells, fitted, grade_model, patients

QUICK = {"random_panels": 5}


class Page:
    def __init__(self, content):
        self.html = content.decode()
        images = re.findall(r'<img alt="([^"]*)" src="data:image/svg\+xml;base64,([^"]*)"', self.html)
        self.figures = {name: " ".join(ElementTree.fromstring(b64decode(svg)).itertext()) for name, svg in images}
        self.text = " ".join(unescape(re.sub(r"<style>.*?</style>|<[^>]*>", " ", self.html, flags=re.S)).split())

    def numbers(self, pattern):
        return [float(number) for number in " ".join(re.search(pattern, self.text).groups()).split()]

    def score(self, values, column="Coefficient"):
        """By the page's table, as a reader would."""
        table = self.html.partition('id="coefficients"')[2].partition("</table>")[0].replace("\N{INFINITY}", "inf")
        header, total = list(map(unescape, re.findall("<th>(.*?)</th>", table))), 0
        for line in table.split("<tr>")[2:]:
            row = dict(zip(header, (unescape(cell).strip() for cell in line.split("<td>")[1:]), strict=True))
            if row["Term"] == "(intercept)":
                total += float(row[column])
            else:
                held = values[row["Term"]].clip(float(row.get("Lowest", "-inf")), float(row.get("Highest", "inf")))
                total += float(row[column]) * (held.to_numpy() - float(row["Mean"]))
        return total


def reported(*arguments, **options):
    model = fitted(*arguments, report=True, **options | {"set": QUICK | options.get("set", {})})
    return model, Page(model.files["report.html"])


@cache
def survival():
    settings = {"subgroups": "er_status", "sites": "site", "risk_groups": 3}
    return reported("cox", *patients(), **SURVIVAL, genes=DRIVERS, covariates="age,log(size_mm)", set=settings)


def test_a_survival_report_has_its_verdict_and_every_figure():
    model, page = survival()
    evidence = model.card.evidence
    assert page.text.index("Beats chance") < page.text.index(str(evidence.metrics["c_index"])) < 500
    assert f"it reaches {evidence.in_sample['c_index']:.3f}" in page.text
    assert list(page.figures) == [
        "Outcome by risk group",
        "ROC curves",
        "Calibration",
        "Decision curve",
        "The model and its yardsticks",
        "Hazard ratios",
        "Accuracy by subgroup",
        "Heat map",
        "ROC comparison",
    ]
    assert "Intermediate risk" in page.figures["Outcome by risk group"]
    assert "site = left, left out" in page.figures["Accuracy by subgroup"]
    assert all(words in page.text for words in ("TRIPOD+AI", "REMARK", "Authors:", "200 samples read"))
    assert model.files["kaplan_meier.png"].startswith(b"\x89PNG")


def test_it_stands_alone_and_names_no_sample():
    _, page = survival()
    assert not re.search(r"<script|<link|href=|url\(|src=\"(?!data:)", page.html)
    assert "patient-0-" not in page.html + " ".join(page.figures.values())


def test_a_reader_gets_from_values_to_the_models_answers():
    model, page = survival()
    expression, clinical = patients(20, seed=1)
    answers = model.predict(expression, clinical=clinical)
    score = page.score(expression.join(clinical).assign(**{"log(size_mm)": np.log(clinical["size_mm"])}))
    np.testing.assert_allclose(score, answers["risk_score"], atol=1e-3)
    high, middle = page.numbers(r"above a score of (\S+), intermediate above (\S+),")
    assert [["low", "intermediate", "high"][at] for at in np.digitize(score, [middle, high])] == [
        *answers["risk_group"]
    ]
    slope, hazard = page.numbers(r"exp\((\S+) . score\).*? 1 3 5 10 H\(t\) \S+ \S+ (\S+)")
    np.testing.assert_allclose(np.exp(-hazard * np.exp(slope * score)), answers["survival_5y"], atol=1e-3)


def test_the_ranges_of_auto_are_on_paper_too():
    model, page = reported("auto", *patients(100), **SURVIVAL, genes=DRIVERS, covariates="age", set={"folds": 2})
    expression, clinical = patients(20, seed=1)
    answers = model.predict(expression, clinical=clinical)
    assert "between its lowest and highest" in page.text
    np.testing.assert_allclose(page.score(expression.join(clinical)), answers["risk_score"], atol=1e-3)


def test_a_formula_keeps_its_own_zero_and_an_empty_group_is_named(tmp_path):
    (weights := tmp_path / "weights.csv").write_text("gene,weight\nAURKA,0.5\n")
    expression, clinical = patients(80)
    _, page = reported("formula", expression, clinical, **SURVIVAL, set={"weights": str(weights), "cutoff": 99})
    assert "score = intercept +" in page.text
    np.testing.assert_allclose(page.score(expression), 0.5 * expression["AURKA"], atol=1e-3)
    assert "Nobody fell in the high-risk group" in page.text
    assert "No hazard ratio can be estimated" in page.text
    assert str(tmp_path) not in page.html


def test_a_hopeless_model_with_no_horizon_says_so():
    expression, clinical = patients(40)
    settings = {"folds": "loo", "horizons": 50}
    _, page = reported(
        "cox", expression, clinical[::-1].set_axis(clinical.index), **SURVIVAL, genes=["ESR1"], set=settings
    )
    assert 'class="verdict fails"' in page.html
    assert "Does not beat chance" in page.text
    assert "no probability is measured" in page.text
    assert not {"ROC curves", "Calibration", "Decision curve"} & set(page.figures)


def test_competing_events_and_a_changing_effect():
    expression, clinical = patients(400)
    random = np.random.default_rng(0)
    # The score matters only in the first two years.
    late = clinical["os_months"] > 24
    clinical["rfs_months"] = np.where(late, 24 + random.exponential(50, 400), clinical["os_months"])
    clinical["rfs_event"] = (random.random(400) < 0.75).astype(int)
    outcome = {"time": "rfs_months", "event": "rfs_event", "competing": "os_event", "covariates": "age"}
    clinical["os_months"] = clinical["rfs_months"]
    _, page = reported("cox", expression, clinical, **outcome, genes=DRIVERS[:3])
    assert "Cumulative incidence, relapse" in page.figures["Outcome by risk group"]
    for words in ("proportional hazards do not hold", "G(t)", "Cause-specific hazard"):
        assert words in page.text


def test_each_stratum_has_its_baseline_and_its_look_up_rows():
    _, page = reported("cox", *patients(), **SURVIVAL, genes=DRIVERS[:3], set={"strata": "site", "horizons": 5})
    [slope], [hazard] = page.numbers(r"exp\((\S+) . score"), page.numbers(r"H\(t\), site = left (\S+)")
    score, percent = page.numbers(r"site = left, score (\S+) (\S+)%")
    assert percent == pytest.approx(100 - 100 * np.exp(-hazard * np.exp(slope * score)), abs=0.06)


def test_users_text_stays_text_and_label_probabilities_follow_from_the_table(monkeypatch):
    expression, clinical = patients(120)
    names = ["<script>alert(1)</script>", "$\\frac{ & 癌 `<b>`"]
    clinical["kind"] = np.where(clinical["er_status"] == "Positive", *names)
    expression = expression.rename(columns={"AURKA": "=<img src=x>"})
    draw = job._report

    def with_a_finding(draft, *others):
        with styled(2, 2) as figure:
            figure.subplots().set_title("a\x01<b>")
        finding = Finding("<i>Found</i>", names[0], ["<u>"], [[names[0]], [0.123456], [None]], figure)
        return draw(draft.adding(finding).with_card(embeds_samples=True), *others)

    monkeypatch.setattr(job, "_report", with_a_finding)
    model, page = reported("svm-rfe", expression, clinical, label="kind", genes=["=<img src=x>", "ESR1", "PGR"])
    assert not re.search(r"<script|<img src|<u>|<i>Found", page.html)
    assert "$\\frac{ & 癌" in page.figures["Confusion matrix"]
    assert "0.123 " in page.text
    assert "holds the values of training samples" in page.text
    assert "REMARK" not in page.text
    odds = np.exp([page.score(expression, f"Coefficient, {label}") for label in model.card.labels])
    expected = model.predict(expression).filter(like="probability_").to_numpy()
    np.testing.assert_allclose((odds / odds.sum(axis=0)).T, expected, atol=1e-3)


def test_cells_are_called_cells():
    model, page = reported("celltype", cells(150), label="cell_type", group="donor", set={"max_genes": 20})
    assert "150 cells from 6 donors" in page.text
    assert "patient" not in page.text
    assert "roc.png" in model.files


def test_proteins_are_called_proteins():
    table = proteins()
    page = Page(fitted("secretome", table, table, label="secreted", report=True).files["report.html"])
    assert re.search(r"\d+ proteins from \d+ families", page.text)
    assert not re.search(r"patient|\d genes", page.text)


def test_tables_of_a_huge_model_and_of_one_without_coefficients():
    bundle = grade_model().bundle
    wide = pd.DataFrame(0.5, pd.RangeIndex(5000, name="gene"), ["mean", *(f"coefficient_{at}" for at in range(200))])
    table = coefficients(bundle, wide.to_csv().encode())
    assert (table.header, len(table.rows), table.whole) == (["Mean"], 5000, False)
    assert not coefficients(bundle, wide[["mean"]].to_csv().encode()).linear


@pytest.mark.parametrize("classes", [2, 200])
def test_roc_curves_enclose_the_auc(classes):
    random, codes = np.random.default_rng(0), np.arange(1000) % classes
    output = random.dirichlet(np.ones(classes), 1000) + np.eye(classes)[codes] * random.random((1000, 1)) / classes
    labels = Labels(codes, [f"c{code}" for code in range(classes)], False, np.arange(1000))
    held_out = HeldOut(output / output.sum(axis=1, keepdims=True), [np.arange(1000)])
    trial = Trial([replace(held_out, plausible=output > 0)], labels, Context([], np.zeros((1000, 0))), None)
    evidence = assess(trial, "auc", "", patients_known=True)
    lines, code = roc(trial, evidence).axes[0].lines[1:], int(classes == 2)
    x, y = lines[0].get_data()
    assert np.trapezoid(y, x) == pytest.approx(roc_auc_score(codes == code, held_out.output[:, code]), abs=0.005)
    assert len(lines) <= 8
    assert len(as_svg(confusion_matrix(evidence.classes))) < 100_000


def test_cumulative_incidence_and_numbers_at_risk_worked_on_paper():
    years, event = np.array([1.0, 2, 3, 4]), np.array([False, True, False, True])
    with styled() as figure:
        axes = draw_kaplan_meier(figure, years, event, {"All": years > 0}, "relapse", years == 1)
    assert sorted(set(axes.lines[0].get_ydata().round(3))) == [0, 0.25, 0.75]
    assert [text.get_text() for text in figure.axes[1].texts] == ["4", "4", "3", "2", "1"]


@given(st.lists(st.integers(0, 30), min_size=1, max_size=300))
def test_every_column_of_the_heat_map_has_five_patients(owners):
    columns = bins(np.arange(len(owners)), np.array(owners))
    assert all(len({owners[row] for row in column}) >= 5 for column in columns)
    assert sum(map(len, columns)) == len(owners) * (len(set(owners)) >= 5)


def test_saving_the_reports_of_a_version_and_of_its_validation(store, cli, tmp_path):
    (expression, clinical), (others, theirs) = patients(100), patients(60, seed=2)
    prognosig.train("cox", name="m", expression=expression, clinical=clinical, **SURVIVAL, genes=DRIVERS, set=QUICK)
    file = tmp_path / "report.html"
    assert "has no validation" in cli("models", "report", "m", "--validation", "latest", "-o", file)[2]
    assert cli("models", "report", "m", "-o", tmp_path / "clinical.csv")[0] == 2
    assert cli("models", "report", "m", "-o", file)[0] == 0
    assert "The model on paper" in Page(file.read_bytes()).text
    evidence = prognosig.validate("m", expression=others, clinical=theirs, **SURVIVAL, cohort="Lund")
    assert "Lund" in cli("models", "report", "m", "--validation", "Lunds", "-o", file)[2]
    assert cli("models", "report", "m", "--validation", "Lund", "-o", file)[0] == 0
    page = Page(file.read_bytes())
    assert validation_verdict(evidence, "Lund") in page.text
    assert prognosig.save_report("m", tmp_path / "same.html", validation="latest").read_bytes() == file.read_bytes()
    assert "Heat map" in page.figures
    assert not re.search("The model on paper|In sample|patient-2-", page.text)


@pytest.mark.parametrize("benefit", [0.004, 0.012, 0.11])
def test_the_decision_curves_label_is_inside_its_figure(benefit):
    model = Estimate(value=benefit, lower=0, upper=benefit)
    points = [NetBenefit(threshold=at, model=model, treat_all=0) for at in (0.02, 0.1)]
    figure = decision_curve(DecisionCurve(years=5, points=points))
    figure.draw_without_rendering()
    assert figure.axes[0].yaxis.label.get_window_extent().x0 > 0
