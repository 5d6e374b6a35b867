"""Runs a recipe file's steps in order: analyses, models, adaptations and validations."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from inspect import signature
from pathlib import Path
from typing import Any

from pydantic import create_model

from prognosig import api
from prognosig_contracts.errors import InputError, suggest
from prognosig_contracts.recipe import File, Files, Options, Recipe, parse_options, titles_of
from prognosig_contracts.steps import Step, read_steps
from prognosig_registry.store.location import Store
from prognosig_training.analyses import analysis_named
from prognosig_training.methods import method_for
from prognosig_training.parallel import scheduled_on
from prognosig_training.progress import Progress

_KINDS = {"model": str, "expression": Files, "reference": Files, "clinical": File, "probes": File}


@dataclass(frozen=True)
class Planned:
    name: str
    verb: str
    options: Any


def run_file(
    path: str | Path, folder: str | Path | None, output: str | Path | None, scheduler: str | None
) -> list[tuple[str, Any]]:
    planned = plan(read_steps(Path(path), None if folder is None else Path(folder)))
    with scheduled_on(scheduler):
        return [(step.name, made) for step, made in run(planned, Progress(), None if output is None else Path(output))]


def plan(steps: Sequence[Step], overrides: Mapping[str, Any] | None = None) -> list[Planned]:
    """Checks every step's options, so that a mistake in the last one is found before the first runs."""
    planned: list[Planned] = []
    kinds = [_options_of(step) for step in steps]
    taken = {key for kind in kinds for key in kind.model_fields}
    for key in sorted({key for step in steps for key in step.defaults}.union(overrides or {}) - taken):
        raise InputError(f"No step of the recipe has an option '{key}'. {suggest(key, taken)}")
    for number, (step, kind) in enumerate(zip(steps, kinds, strict=True), 1):
        names = [one.name for one in planned]
        given = step.options_for(titles_of(kind), overrides if step.verb in ("analyze", "train") else None, names)
        analysis = given.pop("analysis") if step.verb == "analyze" else None
        try:
            options: Any = parse_options(kind, given, f"analyze {analysis}" if analysis else step.verb)
            if isinstance(options, Recipe):
                method_for(options)
        except InputError as error:
            raise InputError(f"Step {number} of the recipe: {error}" if len(steps) > 1 else str(error)) from None
        name = getattr(options, "name", None) or analysis or f"{options.model} on {options.cohort or f'step {number}'}"
        # A model trained twice is two versions; two analyses of one name would write over each other's files.
        if any(one.name == name and "analyze" in (one.verb, step.verb) for one in planned):
            raise InputError(f"Two steps of the recipe are called '{name}'. Give each its own name.")
        planned.append(Planned(name, step.verb, options))
    return planned


def run(planned: Sequence[Planned], progress: Progress, output: Path | None) -> Iterator[tuple[Planned, Any]]:
    done: dict[str, Any] = {}
    for step in planned:
        options, result = _with_earlier(step.options, done), None
        if step.verb == "train":
            [result] = map(api.Model, api.run_recipes([options], progress))
        elif step.verb == "analyze":
            progress.say(f"{step.name}: {options.command()}")
            result = options.run_and_log(Store.from_environment(), progress, output)
        else:
            progress.say(f"{step.name}: {step.verb}")
            result = getattr(api, step.verb)(**dict(options))
        done[step.name] = result
        yield step, result


def _with_earlier(options: Any, done: Mapping[str, Any]) -> Any:
    titles, earlier = titles_of(type(options)), dict[str, object]()
    models = {name: made for name, made in done.items() if isinstance(made, api.Model)}
    for key, value in options:
        if key == "model" or titles[key] in ("MODEL", "FILE|NAME"):
            earlier[key] = _earlier(value, done)
        elif titles[key] == "MODEL,MODEL":
            earlier[key] = [_earlier(one, models) for one in value]
        elif key == "set" and "risk_model" in value:
            earlier[key] = value | {"risk_model": _earlier(value["risk_model"], models)}
    return options.model_copy(update=earlier)


def _earlier(value: object, done: Mapping[str, Any]) -> object:
    """An earlier step's name means what that step made: for a model, that very version and not the champion."""
    if not isinstance(value, str):
        return value
    name, colon, cluster = value.partition(":")
    if isinstance(made := done.get(name), api.Model):
        return f"{name}@{made.card.version}{colon}{cluster}"
    return done.get(value, value)


def _options_of(step: Step) -> type[Options]:
    if step.verb == "analyze":
        return analysis_named(step.own["analysis"])
    return Recipe if step.verb == "train" else _keywords_of(getattr(api, step.verb))


def _keywords_of(function: Callable[..., object]) -> type[Options]:
    """A recipe's values are all text, so flags and numbers take the type of their default."""
    fields: dict[str, Any] = {}
    for key, one in signature(function).parameters.items():
        kind = _KINDS.get(key, type(one.default) if isinstance(one.default, int | float) else Any)
        fields[key] = (kind, ... if one.default is one.empty else one.default)
    return create_model(function.__name__, __base__=Options, **fields)
