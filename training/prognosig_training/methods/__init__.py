"""The methods, one module each. A module is imported only when its method is asked for."""

from importlib import import_module

from pydantic import ValidationError

from prognosig_contracts.errors import InputError, explain, suggest
from prognosig_contracts.recipe import Recipe
from prognosig_training.methods.base import LabelMethod as LabelMethod
from prognosig_training.methods.base import Method as Method
from prognosig_training.methods.base import SurvivalMethod as SurvivalMethod

# The module, then a class for each task.
METHODS = {
    "cox": ("cox", "Cox"),
    "coxnet": ("cox", "ElasticNetCox"),
    "formula": ("formula", "Formula"),
    "multiomic-cox": ("multiomic", "MultiomicCox"),
    "svm-rfe": ("svm_rfe", "SvmRfe"),
    "celltype": ("celltype", "CellType"),
    "subtypes": ("subtypes", "Subtypes"),
    "secretome": ("secretome", "Secretome"),
    "scprognosis": ("scprognosis", "ScPrognosis"),
    "auto": ("auto", "AutoSurvival", "AutoLabels"),
}


def method_for(recipe: Recipe) -> Method:
    if recipe.method not in METHODS:
        raise InputError(f"There is no method '{recipe.method}'. Choose from: {', '.join(METHODS)}.")
    module, *names = METHODS[recipe.method]
    classes: list[type[Method]] = [getattr(import_module(f"{__name__}.{module}"), name) for name in names]
    task = "survival" if recipe.needs_outcome and recipe.label is None else "classification"
    method = next((one for one in classes if one.task == task), None)
    if method is None:
        needs = "--time and --event" if recipe.label else "--label"
        raise InputError(f"`{recipe.method}` needs {needs} as its outcome.")
    if recipe.covariates and not method.takes_covariates:
        raise InputError(
            f"`{recipe.method}` uses genes only. Leave out --covariates; `--set compare_with=COL,COL` measures the "
            "model against clinical data."
        )
    settings = {key.replace("-", "_"): value for key, value in recipe.set.items()}
    known = [field.alias or name for name, field in method.model_fields.items()]
    for key in sorted(settings.keys() - set(known)):
        raise InputError(f"`{recipe.method}` has no setting '{key}'. {suggest(key, known)}")
    try:
        return method.model_validate(settings)
    except ValidationError as error:
        raise InputError(f"A setting of `{recipe.method}` is wrong: {explain(error)}.") from None
