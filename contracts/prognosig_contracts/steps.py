"""Reading a recipe file: its `models`, or the `steps` of a whole study, each with the defaults above it."""

import os
import re
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from prognosig_contracts.errors import InputError

MAX_RECIPE_BYTES = 1 << 20
# The option that each verb's own value is.
VERBS = {"analyze": "analysis", "train": "method", "adapt": "model", "validate": "model"}
_ALTERNATIVES = re.compile(r"(?<![\w.=|])[\w.]+(?:\|[\w.]+)+")


@dataclass(frozen=True)
class Step:
    """`own` are the options of the entry itself, and `base` is where paths start."""

    verb: str
    own: Mapping[str, Any]
    defaults: Mapping[str, Any]
    base: Path

    def options_for(
        self, titles: Mapping[str, str], overrides: Mapping[str, Any] | None = None, names: Collection[str] = ()
    ) -> dict[str, Any]:
        """`titles` has the options that the step takes, and says which are files. `names` are earlier steps."""
        options = _overlaid({key: value for key, value in self.defaults.items() if key in titles}, self.own)
        for key, value in options.items():
            if (title := titles.get(key, "")) in ("FILE", "FILE..."):
                options[key] = [self._path(one) for one in value] if isinstance(value, list) else self._path(value)
            elif title == "FILE|NAME" and isinstance(value, str) and value not in names:
                options[key] = self._file(value) or value
            elif key == "set" and isinstance(value, dict):
                options[key] = {setting: self._setting(one) for setting, one in value.items()}
        options = _overlaid(options, {key: value for key, value in (overrides or {}).items() if key in titles})
        clinical = options.get("clinical")
        return {key: _with_columns(value, clinical) if clinical else value for key, value in options.items()}

    def _path(self, value: object) -> object:
        return self.base / os.path.expanduser(value) if isinstance(value, str) else value  # noqa: PTH111

    def _file(self, value: str) -> object:
        path = self._path(value)
        return path if os.path.exists(str(path)) else None  # noqa: PTH110 (Path.exists may raise)

    def _setting(self, value: object) -> object:
        """A setting is a path if it looks like one, with a suffix or a folder, and there is such a file."""
        if isinstance(value, list):
            return [self._setting(one) for one in value]
        is_path = isinstance(value, str) and (Path(value).suffix or "/" in value) and self._file(value)
        return str(self._path(value)) if is_path else value


def _with_columns(value: object, clinical: Path) -> object:
    """`stage|grade` becomes the first of them that the clinical table has, so that a recipe suits several cohorts."""
    if isinstance(value, dict):
        return {key: _with_columns(one, clinical) for key, one in value.items()}
    if isinstance(value, list):
        return [_with_columns(one, clinical) for one in value]
    if not (isinstance(value, str) and _ALTERNATIVES.search(value)):
        return value
    from prognosig_contracts.files import read_clinical

    columns = {name.casefold() for name in read_clinical(clinical).columns}
    return _ALTERNATIVES.sub(
        lambda found: next((name for name in found[0].split("|") if name.casefold() in columns), found[0]), value
    )


def read_steps(path: Path, folder: Path | None = None) -> list[Step]:
    """Paths start from `folder`, else from the file's own `folder` option, which starts from the file."""
    shared = _options(_read_yaml(path), path)
    base = path.parent / str(shared.pop("folder", None) or "")
    return list(_steps(shared, {}, folder or base, path))


def _steps(entry: dict[str, Any], defaults: Mapping[str, Any], base: Path, path: Path) -> Iterator[Step]:
    """An entry with a list under it is a group, and its options are defaults for that list."""
    # An analysis may have an option called `models`.
    if lists := [key for key in ("steps", "models") if key in entry and (key == "steps" or "analyze" not in entry)]:
        entries = entry.pop(lists[0])
        if len(lists) > 1 or not isinstance(entries, list) or not entries:
            raise InputError(f"In {path}, give either 'models' or 'steps', as a list with one entry for each.")
        for one in entries:
            yield from _steps(_options(one, path), _overlaid(defaults, entry), base, path)
        return
    verbs = [verb for verb in VERBS if verb in entry]
    if len(verbs) > 1 or not all(isinstance(entry[verb], str) for verb in verbs):
        raise InputError(f"In {path}, each step needs just one of {', '.join(VERBS)}, such as 'analyze: monotone'.")
    verb = verbs[0] if verbs else "train"
    own = {VERBS[verb] if key == verb else key: value for key, value in entry.items()}
    # These read another cohort. With the training cohort's files as defaults, an omission would go unnoticed.
    yield Step(verb, own, {} if verb in ("adapt", "validate") else defaults, base)


def _overlaid(under: Mapping[str, Any], over: Mapping[str, Any]) -> dict[str, Any]:
    options = {**under, **over}
    if isinstance(under.get("set"), dict) and isinstance(over.get("set"), dict):
        options["set"] = under["set"] | over["set"]
    return options


def _read_yaml(path: Path) -> object:
    import yaml

    try:
        if path.stat().st_size > MAX_RECIPE_BYTES:
            raise InputError(f"{path} is over 1 MiB, too large for a recipe. Check the path.")
        content = path.read_bytes()
        if any(isinstance(event, yaml.AliasEvent) for event in yaml.parse(content)):
            raise InputError(f"{path} uses YAML aliases. Put shared options at the top level instead.")
        # Every scalar stays text: YAML would otherwise turn `NO` into false and `010` into 8.
        return yaml.load(content, Loader=yaml.BaseLoader)
    except OSError as error:
        raise InputError(f"Cannot read the recipe {path}: {error.strerror}. Check the path.") from None
    except (yaml.YAMLError, RecursionError) as error:
        raise InputError(f"{path} is not valid YAML: {' '.join(str(error).split())}") from None


def _options(entry: object, path: Path) -> dict[str, Any]:
    if not isinstance(entry, dict):
        raise InputError(f"{path} must hold options as 'key: value' lines, such as 'method: coxnet'.")
    return {key.replace("-", "_"): None if value in ("", "null", "~") else value for key, value in entry.items()}
