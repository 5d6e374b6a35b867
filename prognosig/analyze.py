"""The analyses as functions: `prognosig.analyze.enrichment(genes=..., background=...)`.

Each takes its command's options as keywords, logs a run, and returns a `Result`, whose tables are DataFrames.
"""

from collections.abc import Callable
from inspect import Parameter, Signature
from pathlib import Path
from typing import Any

from prognosig.api import Model, _reference
from prognosig_contracts.recipe import parse_options
from prognosig_registry.store.location import Store
from prognosig_training.analyses import analysis_named, descriptions
from prognosig_training.progress import Progress
from prognosig_training.result import Result as Result


def __getattr__(name: str) -> Callable[..., Result]:
    if name not in __dir__():
        raise AttributeError(f"There is no analysis '{name}'. Choose from: {', '.join(__dir__())}.")
    analysis = analysis_named(name)

    def function(*, output: str | Path | None = None, **options: Any) -> Result:
        named = {key: _by_name(value) for key, value in options.items()}
        chosen = parse_options(analysis, named, f"analyze {analysis.command()}")
        return chosen.run_and_log(Store.from_environment(), Progress(), None if output is None else Path(output))

    fields = analysis.model_fields
    defaults = {key: Parameter.empty if one.is_required() else one.default for key, one in fields.items()}
    keywords = [
        Parameter(key, Parameter.KEYWORD_ONLY, default=one) for key, one in (defaults | {"output": None}).items()
    ]
    function.__signature__ = Signature(keywords)  # type: ignore[attr-defined]
    function.__name__ = function.__qualname__ = name
    options = [f"{key}: {one.description}" for key, one in fields.items()] + ["output: A folder to write the files in."]
    function.__doc__ = "\n".join([descriptions()[analysis.command()], "", *options])
    return function


def _by_name(option: Any) -> Any:
    """A model that was trained or loaded stands for its version."""
    if isinstance(option, list | tuple):
        return [_by_name(one) for one in option]
    return _reference(option) if isinstance(option, Model) else option


def __dir__() -> list[str]:
    return [name.replace("-", "_") for name in descriptions()]
