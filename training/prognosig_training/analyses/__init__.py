"""The analyses, one module each: `cancer_specific.py` is `prognosig analyze cancer-specific`.

A module defines one subclass of `base.Analysis`, and its docstring is the command's help. Nothing else lists it.
Modules whose names start with `_` are not analyses.
"""

import ast
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from prognosig_training.analyses.base import Analysis


def _modules() -> dict[str, Path]:
    paths = sorted(Path(__file__).parent.glob("[!_.]*.py"))
    return {path.stem.replace("_", "-"): path for path in paths if path.stem != "base"}


def descriptions() -> dict[str, str]:
    """Read from the source, because importing every analysis would make `--help` take seconds."""
    return {name: ast.get_docstring(ast.parse(path.read_bytes())) or "" for name, path in _modules().items()}


def analysis_named(name: str) -> type[Analysis]:
    from prognosig_contracts.errors import InputError, suggest
    from prognosig_training.analyses.base import Analysis

    if (path := _modules().get(name.replace("_", "-"))) is None:
        raise InputError(f"There is no analysis '{name[:80]}'. {suggest(name, _modules())}")
    module = import_module(f"{__name__}.{path.stem}")
    defined = [one for one in vars(module).values() if isinstance(one, type) and one.__module__ == module.__name__]
    (analysis,) = (one for one in defined if issubclass(one, Analysis))
    return analysis
