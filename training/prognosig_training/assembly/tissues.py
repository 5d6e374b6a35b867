"""Cases and controls, levels and cancer types, with one row a patient, as rank tests need."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from prognosig_contracts.alignment import dense
from prognosig_contracts.barcodes import is_normal
from prognosig_contracts.clinical import is_recorded, read_categories
from prognosig_contracts.errors import InputError, some
from prognosig_contracts.tables import DenseOrSparse, Flags, Floats, Ints
from prognosig_training.assembly.labels import Classes
from prognosig_training.assembly.roster import Roster, keep_one_tumour_each, matching, split_condition
from prognosig_training.assembly.samples import Samples
from prognosig_training.stats.selection import Tissues

FEWEST_ON_A_SIDE = 3
FEWEST_OF_A_TYPE = 10


@dataclass(frozen=True)
class Design:
    """`names` are those of the kinds, and `target` is the kind of interest."""

    tissues: Tissues
    genes: Sequence[str]
    names: Sequence[str] = ()
    target: int = 0


def column_of(condition: str | None) -> str | None:
    return split_condition(condition)[0] if condition else None


def cases_and_controls(samples: Samples, control: str | None, paired: bool | None = None) -> Design:
    _keep_both_sides(samples.roster, control)
    design = _design(samples, _controls(samples.roster, control), np.zeros(len(samples.roster.rows), dtype=np.intp))
    cases, controls, paired = design.tissues.sides(paired)
    if min(len(cases), len(controls)) < FEWEST_ON_A_SIDE:
        found = f"{len(cases)} pairs" if paired else f"{len(cases)} cases and {len(controls)} controls"
        raise InputError(
            f"There are {found} from different patients, and {FEWEST_ON_A_SIDE} are needed on each side. Check which "
            "samples are the controls, and the patient column (--group)."
        )
    return design


def cancer_types(samples: Samples, control: str | None, cancer: str) -> Design:
    """`cancer` is a condition that names one type. Types with too few tumours or normals are left out."""
    roster, (column, _, _) = samples.roster, split_condition(cancer)
    _keep_both_sides(roster, control)
    types = read_categories(column, roster.cells(column), staged=False).values
    wanted = set(np.array(types)[matching(roster, cancer, staged=False)])
    counts = Counter(zip(types, _controls(roster, control), strict=True))
    names = sorted({one for one in types if one and min(counts[one, True], counts[one, False]) >= FEWEST_OF_A_TYPE})
    if len(wanted) != 1 or not wanted < set(names):
        raise InputError(
            f"'{cancer}' must name one of two or more cancer types that have {FEWEST_OF_A_TYPE} tumours and "
            f"{FEWEST_OF_A_TYPE} normals each. Such types here: {some(names, 20) or 'none'}."
        )
    roster.keep((one in names for one in types), f"no {column} with {FEWEST_OF_A_TYPE} tumours and as many normals")
    kinds = np.array([names.index(one) for one in types if one in names])
    return _design(samples, _controls(roster, control), kinds, names, names.index(wanted.pop() or ""))


def graded_cases(samples: Samples, control: str | None, label: str, levels: Sequence[str]) -> Design:
    """The cases alone, with their level of `label` as their kind."""
    classes = case_levels(samples.roster, control, label, levels, ordered=True)
    labels = classes.read(samples.patients())
    design = _design(samples, np.zeros(len(labels.codes), dtype=bool), labels.codes, labels.names)
    if len(set(design.tissues.patients)) < len(design.tissues.patients):
        raise InputError(
            f"Some patients have samples at several levels of '{label}', and the tests need independent ones. If "
            "those are normals, say which are the controls; otherwise keep one a patient with --where."
        )
    if np.bincount(design.tissues.kinds).min() < FEWEST_ON_A_SIDE:
        raise InputError(f"A level of '{label}' has under {FEWEST_ON_A_SIDE} patients. Merge levels, or check --group.")
    return design


def case_levels(
    roster: Roster, control: str | None, label: str, levels: Sequence[str], *, ordered: bool | None = None
) -> Classes:
    """Drops the controls, and the cases whose level is unknown or rare."""
    if control:
        roster.keep(~_controls(roster, control), "a control")
    keep_one_tumour_each(roster, None)
    classes = Classes(roster, label, levels, staged=True, ordered=ordered)
    classes.drop_rare()
    return classes


def _keep_both_sides(roster: Roster, control: str | None) -> None:
    if column := column_of(control):
        roster.keep(map(is_recorded, roster.cells(column)), f"no value for {column}")
    flags = _controls(roster, control)
    if flags.all() or not flags.any():
        raise InputError(
            f"{'Every' if flags.any() else 'No'} sample is a control, by {control or 'TCGA barcode'}. Say which are "
            "with --control COL=VALUE (in training, `--set control=COL=VALUE`), such as tissue=normal."
        )
    keep_one_tumour_each(roster, [str(flag) for flag in flags])


def _controls(roster: Roster, control: str | None) -> Flags:
    return matching(roster, control, staged=True) if control else np.array([is_normal(one) for one in roster.ids])


def _design(samples: Samples, control: Flags, kinds: Ints, names: Sequence[str] = (), target: int = 0) -> Design:
    matrix = samples.expression()
    keys, rows = np.unique([samples.patients(), control, kinds], axis=1, return_inverse=True)
    if repeated := len(control) - keys.shape[1]:
        samples.roster.remarks.append(f"{repeated:,} samples were averaged with another of the same patient.")
    tissues = Tissues(_averaged(matrix.values, rows.ravel()), keys[0], keys[1].astype(bool), keys[2])
    return Design(tissues, matrix.features, names, target)


def _averaged(values: DenseOrSparse, rows: Ints) -> Floats:
    if rows.max() + 1 == len(rows):
        return dense(values[np.argsort(rows)])
    import pandas as pd

    return pd.DataFrame(dense(values)).groupby(rows).mean().to_numpy()
