"""Cancer gene-expression signatures: train without leakage, register in MLflow, score one patient."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from prognosig import analyze
    from prognosig.api import (
        Model,
        PrognosigError,
        adapt,
        export_model,
        history,
        import_model,
        load,
        models,
        promote,
        rollback,
        run_study,
        save_report,
        tracking_uri,
        train,
        train_recipe,
        validate,
    )

__all__ = [
    "Model",
    "PrognosigError",
    "adapt",
    "analyze",
    "export_model",
    "history",
    "import_model",
    "load",
    "models",
    "promote",
    "rollback",
    "run_study",
    "save_report",
    "tracking_uri",
    "train",
    "train_recipe",
    "validate",
]


def __getattr__(name: str) -> Any:
    """Loads the API on first use, so that the command line's `--help` answers at once."""
    if name not in __all__:
        raise AttributeError(f"module 'prognosig' has no attribute '{name}'")
    return import_module("prognosig.analyze") if name == "analyze" else getattr(import_module("prognosig.api"), name)


def __dir__() -> list[str]:
    return __all__
