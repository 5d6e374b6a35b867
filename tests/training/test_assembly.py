import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import sparse

from prognosig import PrognosigError
from prognosig_contracts.clinical import read_categories
from prognosig_registry.scoring.covariates import encode
from prognosig_training.assembly.scale import detect_units
from simulation import DRIVERS, SURVIVAL, cohort_of, patients

EXPRESSION, CLINICAL = patients(60)


def survival(clinical=CLINICAL, expression=EXPRESSION, **options):
    return cohort_of("coxnet", expression, clinical, **SURVIVAL | options)


def labelled(values, column="x", **options):
    clinical = CLINICAL.assign(**{column: np.resize(np.array(values, dtype=object), 60)})
    return cohort_of("svm-rfe", EXPRESSION, clinical, label=column, **options)


@pytest.mark.parametrize(
    "spellings",
    [
        ("0:LIVING", "1:DECEASED"),
        ("Alive", " dead "),
        (False, True),
        ("DiseaseFree", "Recurred/Progressed"),
        ("0:Not Recurred", "Recurred"),
        ("0.0", "1.0"),
        ("no", "YES"),
    ],
)
def test_status_spellings(spellings):
    cohort = survival(CLINICAL.assign(os_event=CLINICAL["os_event"].map(dict(enumerate(spellings)))))
    assert cohort.outcome.event.tolist() == (CLINICAL["os_event"] == 1).tolist()


def test_a_status_in_doubt_is_never_censored():
    lost = CLINICAL["os_event"].astype(object).mask(np.arange(60) == 3, "Unknown")
    for options in ({}, {"event_values": "1"}):
        with pytest.raises(PrognosigError, match="status 'unknown'"):
            survival(CLINICAL.assign(os_event=lost), **options)
    with pytest.raises(PrognosigError, match="status '2'"):
        survival(CLINICAL.assign(os_event=CLINICAL["os_event"] + 1))
    with pytest.raises(PrognosigError, match="1 may mean an event or none"):
        survival(CLINICAL.assign(censored=1 - CLINICAL["os_event"]), event="censored")
    named = survival(CLINICAL.assign(censored=1 - CLINICAL["os_event"]), event="censored", event_values="0")
    assert named.outcome.event.tolist() == (CLINICAL["os_event"] == 1).tolist()


@pytest.mark.parametrize(
    ("column", "unit", "per_year"),
    [
        ("OS_MONTHS", None, 12),
        ("days_to_death", None, 365.25),
        ("Time (yrs)", None, 1),
        ("OSMonths", None, 12),
        ("t", "days", 365.25),
    ],
)
def test_time_units(column, unit, per_year):
    cohort = survival(CLINICAL.assign(**{column: CLINICAL["os_months"] / 12 * per_year}), time=column, time_unit=unit)
    assert_allclose(cohort.outcome.years, CLINICAL["os_months"] / 12)


@pytest.mark.parametrize(
    ("column", "values", "expected"),
    [
        (
            "x",
            ["Stage IIB", "stage ii", "STAGE IIIC1", "Stage X", "Stage 4", "[Unknown]"],
            ["II", "II", "III", None, "IV", None],
        ),
        ("tumor_stage", ["2.0", "IIIa", "0"], ["II", "III", "0"]),
        ("stage", ["T2", "pT1c", "ypT4b", "TX", "Tis"], ["T2", "T1", "T4", None, "Tis"]),
        ("t_stage", ["1", "2b"], ["T1", "T2"]),
        ("x", ["G3", "Poorly differentiated", "Grade II", "GX", "well differentiated"], ["3", "3", "2", None, "1"]),
        ("grade", ["High Grade", "low"], ["high", "low"]),
        ("ajcc_n", ["0", "3"], ["N0", "N3"]),
        ("pathologic_m", ["M0", "MX", "M1a"], ["M0", None, "M1"]),
        ("gleason_grade", ["3", "4", "3", "5"], ["3", "4", "3", "5"]),
        ("t_cell_rich", ["0", "1"], ["0", "1"]),
        ("cluster", ["1", "2.0", "2"], ["1", "2", "2"]),
        ("phase", ["G1", "S", "G2"], ["G1", "S", "G2"]),
        ("er", ["Positive", "positive ", "Positive", "Negative"], ["Positive"] * 3 + ["Negative"]),
    ],
)
def test_stages_grades_and_categories(column, values, expected):
    assert read_categories(column, values).values == expected


def test_t_categories_among_stages_are_an_error():
    with pytest.raises(PrognosigError, match="holds AJCC stage, but T2"):
        labelled(["Stage I", "Stage II", "Stage III", "T2"], "stage")


@pytest.mark.parametrize(
    ("values", "levels", "names", "codes"),
    [
        (["G1", "G2", "G3"], "3,1+2", ["1-2", "3"], [0, 0, 1]),
        (["Stage IA", "Stage II", "Stage IIIB", "Stage IV"], "I-II,III-IV", ["I-II", "III-IV"], [0, 0, 1, 1]),
        (["G1", "G2", "G3", "G4"], "low=G1-G3,4", ["low", "4"], [0, 0, 0, 1]),
        (["ER+", "HER2+", "ER-"], "ER++HER2+,ER-", ["ER++HER2+", "ER-"], [0, 0, 1]),
    ],
)
def test_merging_levels(values, levels, names, codes):
    outcome = labelled(values, levels=levels).outcome
    assert (list(outcome.names), outcome.codes[: len(codes)].tolist()) == (names, codes)


def test_every_dropped_sample_is_counted():
    clinical = CLINICAL.astype(object).iloc[1:].assign(keep=["no"] + ["yes"] * 58)
    clinical.iloc[1, 0], clinical.iloc[2, 0], clinical.iloc[3, 1] = "[Not Available]", 0, "NA"
    expression = EXPRESSION.copy()
    expression.iloc[-1] = np.nan
    cohort = survival(clinical, expression, where="keep=yes")
    assert list(cohort.data.dropped.values()) == [1] * 6
    assert cohort.raw.samples == EXPRESSION.index[5:-1].tolist()
    assert labelled(["a", "b"] * 29 + ["c", "c"]).data.dropped == {
        "class c has fewer than 5 samples (--levels can merge it)": 2
    }


@pytest.mark.parametrize(
    ("condition", "stages"),
    [("stage=II", "IIA IIB"), ("Stage=Stage IIA", "IIA"), ("stage!=Stage I", "IIA IIB III"), ("stage=1,III", "I III")],
)
def test_conditions(condition, stages):
    expression, clinical = patients()
    kept = survival(clinical, expression, where=condition).raw.samples
    assert kept == clinical.index[clinical["stage"].str[6:].isin(stages.split())].tolist()


def test_tcga_samples_join_their_patient_and_one_tumour_is_kept():
    barcodes = [f"TCGA-AB-{number:04}" for number in range(60)]
    tumours = EXPRESSION.set_axis([f"{one}-01A-11R-A00Z-07".replace("-", ".") for one in barcodes])
    others = [f"{barcodes[0]}-11A", f"{barcodes[1]}-01B", f"{barcodes[2]}-06A"]
    expression = pd.concat([(EXPRESSION[:3] + 1).set_axis(others), tumours])
    cohort = survival(CLINICAL.set_axis(barcodes), expression)
    assert cohort.raw.samples == tumours.index.tolist()
    assert list(cohort.data.dropped.values()) == [1, 2]
    assert_allclose(cohort.outcome.years, CLINICAL["os_months"] / 12)


def test_normals_stay_when_they_are_the_label_and_share_their_patients_folds():
    ids = [f"TCGA-AB-{number // 2:04}-{'11' if number % 2 else '01'}" for number in range(60)]
    clinical = pd.DataFrame({"tissue": ["tumour", "normal"] * 30}, ids)
    cohort = cohort_of("svm-rfe", EXPRESSION.set_axis(ids), clinical, label="tissue")
    assert cohort.outcome.patients.tolist() == [number // 2 for number in range(60)]


def test_layers_join_by_sample():
    mirnas = EXPRESSION.iloc[5:, :2].set_axis(["hsa-mir-497", "hsa-miR-497-5p"], axis=1)[::-1]
    cohort = survival(expression=[EXPRESSION, mirnas])
    assert cohort.data.dropped == {"not in every expression layer": 5}
    assert_allclose(cohort.raw.values[:, cohort.raw.features.index("hsa-mir-497")], EXPRESSION["AURKA"][5:])


def test_clinical_columns_never_pass_for_genes():
    assert "age" not in survival(expression=EXPRESSION.join(CLINICAL["age"])).raw.features
    together = EXPRESSION.join(CLINICAL)
    assert sorted(survival(together, together, genes=DRIVERS).raw.features) == sorted(DRIVERS)


def test_units_are_told_from_the_values():
    logged = EXPRESSION.to_numpy()
    standardised = (logged - logged.mean(axis=0)) / logged.std(axis=0)
    shallow = sparse.csr_array(np.random.default_rng(0).poisson(0.3, (50, 50)).astype(float))
    kinds = [detect_units(one) for one in (logged, 2**logged, np.rint(2**logged), shallow, standardised, logged - 7)]
    assert kinds == ["log", "linear", "counts", "counts", "z-score", "log"]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"time": "os_month"}, "no column 'os_month'.*Did you mean 'os_months'"),
        ({"clinical": CLINICAL.add_prefix("x", axis=0)}, "No sample id is shared"),
        ({"clinical": CLINICAL.assign(os_event=0)}, "has no events"),
        ({"clinical": CLINICAL.assign(os_months="ten")}, "'os_months' must hold numbers"),
        ({"clinical": CLINICAL.assign(os_months=9999)}, "over 120 years"),
        ({"clinical": CLINICAL.assign(t=1), "time": "t"}, "Give --time-unit"),
        ({"time_unit": "days"}, "says months, but --time-unit says days"),
        ({"clinical": CLINICAL.assign(age=[">89", *range(59)]), "covariates": "age"}, "should hold numbers.*>89"),
        ({"clinical": pd.concat([CLINICAL, CLINICAL[:1].assign(os_months=1)])}, "2 rows match.*differ in 'os_months'"),
        ({"clinical": None}, "with --clinical"),
        ({"covariates": "os_months"}, "cannot also be a covariate"),
        ({"expression": EXPRESSION.join(CLINICAL["os_months"])}, "holds the outcome"),
        ({"expression": EXPRESSION[:19]}, "20 patients or more|at least 10"),
        ({"expression": [EXPRESSION, EXPRESSION]}, "repeat features"),
        ({"expression": EXPRESSION.assign(PGR=[912, *EXPRESSION["PGR"][1:]])}, "looks logged, but PGR is over 25"),
        ({"expression": pd.concat([EXPRESSION[:9], 2 ** EXPRESSION[9:]])}, "looks logged already"),
        ({"expression": EXPRESSION.assign(days=CLINICAL["os_months"] / 10)}, "'days'.* copy of the outcome"),
        (
            {"clinical": CLINICAL.assign(relapse_free=CLINICAL["os_event"]), "event": "relapse_free", "endpoint": "x"},
            "1 may mean",
        ),
        (
            {"clinical": CLINICAL.assign(os_event=CLINICAL["os_event"].map({0: "1:LIVING", 1: "0:DECEASED"}))},
            "neither an event",
        ),
        ({"clinical": CLINICAL.assign(rfs_event=1), "event": "rfs_event"}, "named for overall survival and"),
        (
            {"clinical": CLINICAL.assign(os_months=CLINICAL["os_months"].where(CLINICAL["os_event"] == 1))},
            "every censored",
        ),
        ({"clinical": CLINICAL.assign(os_5yr=1), "time": "os_5yr"}, "Give --time-unit"),
        ({"clinical": CLINICAL.assign(days=["969", "3.586"] * 30), "time": "days"}, "thousands separator"),
        ({"clinical": CLINICAL.assign(age=[-999, *range(30, 89)]), "covariates": "age"}, "code for unknown"),
        (
            {"clinical": CLINICAL.assign(grade=[9, *CLINICAL["grade"][1:]]), "covariates": "grade"},
            "9 cannot be read as grade",
        ),
        (
            {"clinical": CLINICAL.assign(stage=["Stage II", "T2", "Stage I", "T3"] * 15), "covariates": "stage"},
            "holds AJCC stage",
        ),
        ({"genes": ["nothing"]}, "None of the --genes"),
        ({"where": "site=middle"}, "No row has site=middle"),
        ({"set": {"max_gene": 3}}, "Did you mean 'max_genes'"),
        ({"set": {"l1_ratio": "2"}}, "l1_ratio"),
        ({"label": "grade"}, "not both"),
    ],
)
def test_bad_input_names_its_cause(change, message):
    with pytest.raises(PrognosigError, match=message):
        survival(**change)


def test_one_class_is_an_error():
    with pytest.raises(PrognosigError, match="only one class"):
        labelled(["a"])


def test_an_order_must_be_given_for_words():
    with pytest.raises(PrognosigError, match="with --levels, lowest first"):
        labelled(["low", "medium", "high"], set={"ordered": True})


def test_flags_and_numbered_clusters_are_categories():
    clinical = CLINICAL.assign(er=[0, 1] * 30, cluster=["1", "2", "3", "4ER+"] * 15)
    cohort = survival(clinical, covariates="er,cluster")
    assert len(cohort.terms) == 4
    assert [encode(cohort.covariates[0], text) for text in ("Positive", "N", "1.0")] == [[1], [0], [1]]
    assert cohort.terms[0] == "er"


@pytest.mark.parametrize("column", ["donor", "individual", "PatientID", "Donor.ID", "patient_no"])
def test_a_patient_column_inside_the_expression_table_groups_the_folds(column):
    cohort = survival(expression=EXPRESSION.assign(**{column: np.arange(60) // 2}))
    assert cohort.outcome.patients.tolist() == (np.arange(60) // 2).tolist()


@pytest.mark.parametrize("time", ["-Inf", -np.inf])
def test_rs_longest_of_no_times_is_no_follow_up(time):
    clinical = CLINICAL.assign(os_months=[time, *CLINICAL["os_months"][1:]])
    assert survival(clinical).data.dropped == {"no value for os_months": 1}


@pytest.mark.parametrize(
    ("options", "refusals"), [({"covariates": ["size"]}, 1), ({"set": {"compare_with": "size"}}, 0)]
)
def test_only_the_models_own_covariates_are_said_to_be_refused(options, refusals):
    remarks = survival(CLINICAL.assign(size=np.r_[0.5, np.linspace(15, 40, 59)]), **options).data.remarks
    assert sum("have size outside" in one for one in remarks) == 1
    assert sum("refuses" in one for one in remarks) == refusals
