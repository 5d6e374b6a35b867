"""Reading follow-up times and event status."""

import re
from typing import Protocol

import numpy as np

from prognosig_contracts.clinical import check_thousands, is_recorded, parse_event, parse_number, plain
from prognosig_contracts.errors import InputError, some
from prognosig_contracts.recipe import TimeUnit
from prognosig_contracts.tables import Flags, Floats, Ints
from prognosig_training.assembly.roster import Roster
from prognosig_training.cohort import Survival

MIN_EVENTS = 10
_PER_YEAR: dict[TimeUnit, float] = {"days": 365.25, "months": 12, "years": 1}
_UNIT_WORDS: dict[TimeUnit, str] = {"days": "days?", "months": "months?|mos", "years": "years?|yrs?"}
_LONGEST_FOLLOW_UP = 120
_NAMED_FOR_NO_EVENT = r"cens|(alive|living|surviv(ed|ing|or)|free)(?!.*(event|status))"
_BARE_FLAGS = frozenset(["0", "1", "true", "false", "t", "f", "yes", "no", "y", "n"])
_ENDPOINTS = {
    "os|overall|vital": "overall survival",
    "dss": "disease-specific survival",
    "rfs|relapse": "relapse",
    "dfs|dfi": "disease recurrence",
    "pfs|pfi": "progression",
    "dmfs|drfs|mfs|metastasis": "metastasis",
}


def _has_word(name: str, words: str) -> bool:
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])", " ", name)
    return re.search(rf"(?<![a-z])({words})(?![a-z])", spaced.casefold()) is not None


def endpoint_of(event_column: str) -> str:
    return next((name for words, name in _ENDPOINTS.items() if _has_word(event_column, words)), event_column)


class FollowUpOptions(Protocol):
    """What a recipe and an analysis both say about the outcome."""

    @property
    def time(self) -> str | None: ...
    @property
    def event(self) -> str | None: ...
    @property
    def competing(self) -> str | None: ...
    @property
    def time_unit(self) -> TimeUnit | None: ...
    @property
    def event_values(self) -> list[str]: ...
    @property
    def endpoint(self) -> str | None: ...


class FollowUp:
    """Drops the samples without usable follow-up when made; `read` gives it for those that remain."""

    def __init__(self, roster: Roster, options: FollowUpOptions, censor_at: float | None = None) -> None:
        assert options.time is not None
        assert options.event is not None
        self._roster, self._event_values = roster, {plain(value) for value in options.event_values}
        self._time, self._event = roster.name(options.time), roster.name(options.event)
        self._competing, self._censor_at = options.competing and roster.name(options.competing), censor_at or np.inf
        self._unit = _time_unit(self._time, options.time_unit)
        if options.endpoint is None:
            _check_same_endpoint(self._time, self._event)
        # R writes -Inf for the longest of no follow-up times.
        times = [None if plain(time or "") == "-inf" else time for time in roster.cells(self._time)]
        statuses = roster.cells(self._event)
        check_thousands(self._time, times)
        censored_times = [
            time for time, status in zip(times, statuses, strict=True) if parse_event(status or "") is False
        ]
        if censored_times and not any(censored_times) and any(times):
            raise InputError(
                f"'{self._time}' is empty for every censored patient, so only events would be left. "
                "Fill it with their time of last follow-up."
            )
        roster.keep(times, f"no value for {self._time}")
        roster.keep(roster.cells(self._event), f"no value for {self._event}")
        if self._competing:
            roster.keep(roster.cells(self._competing), f"no value for {self._competing}")
        roster.keep(self._years() > 0, f"no follow-up ({self._time} is zero or less)")

    def read(self, patients: Ints) -> Survival:
        years = self._years()
        in_time = years <= self._censor_at
        event = self._events(self._event, self._event_values) & in_time
        if event.sum() < MIN_EVENTS:
            found = f"only {event.sum()} events" if event.any() else "no events"
            raise InputError(
                f"'{self._event}' has {found} among {len(event):,} samples, and a survival model needs at least "
                f"{MIN_EVENTS}. Check that the column marks an event as 1, or use another endpoint or more patients."
            )
        competing = self._events(self._competing, set()) & in_time & ~event if self._competing else None
        if competing is not None and not competing.any():
            raise InputError(
                f"No patient has '{self._competing}' without '{self._event}', so nothing competes with it. "
                "Name a column that marks the other event, such as death, or leave out --competing."
            )
        return Survival(np.minimum(years, self._censor_at), event, patients, competing=competing)

    def _years(self) -> Floats:
        times = [parse_number(cell or "") for cell in self._roster.cells(self._time)]
        if None in times:
            row = times.index(None)
            raise InputError(
                f"'{self._time}' must hold numbers, but sample {self._roster.ids[row]} has "
                f"'{some([self._roster.cells(self._time)[row]])}'. Correct it, or leave it empty."
            )
        years = np.array(times, dtype=float) / _PER_YEAR[self._unit]
        if years.max() > _LONGEST_FOLLOW_UP:
            raise InputError(
                f"Read as {self._unit}, '{self._time}' has follow-up of over {_LONGEST_FOLLOW_UP} years. "
                "Check its unit, and look for codes such as 9999."
            )
        return years

    def _events(self, column: str, event_values: set[str]) -> Flags:
        cells = [plain(cell or "") for cell in self._roster.cells(column)]
        remedy = "--event-values VALUE[,VALUE], which makes every other value censored"
        if column != self._event:
            remedy = "a column of its own, which has 1 for the competing event and 0 otherwise"
        if event_values:
            if absent := event_values - set(cells):
                raise InputError(
                    f"No sample has {column}={some(absent)}. Its values are: {some(sorted(set(cells)), 10)}."
                )
            unknown = {cell for cell in cells if not is_recorded(cell)}
            meaning: dict[str, bool | None] = {cell: cell in event_values for cell in set(cells) - unknown}
            censored = some(sorted(cell for cell, event in meaning.items() if not event), 10)
            self._roster.remarks.append(f"Counted as censored in {column}: {censored or 'nothing'}.")
        elif re.search(_NAMED_FOR_NO_EVENT, column.casefold()) and set(cells) <= _BARE_FLAGS:
            raise InputError(f"In a column called '{column}', 1 may mean an event or none. Say which with {remedy}.")
        else:
            meaning = {cell: parse_event(cell) for cell in set(cells)}
        if unclear := sorted(cell for cell in set(cells) if meaning.get(cell) is None):
            raise InputError(
                f"'{column}' has the status {some(repr(cell) for cell in unclear)}, which is neither an event nor "
                f"censoring. Use 1 and 0, empty it to drop the sample, or name the events with {remedy}."
            )
        return np.array([meaning[cell] for cell in cells], dtype=bool)


def _check_same_endpoint(time: str, event: str) -> None:
    ends = endpoint_of(time), endpoint_of(event)
    deaths = all("survival" in end for end in ends)
    if ends[0] != ends[1] and set(ends) <= set(_ENDPOINTS.values()) and not deaths:
        raise InputError(
            f"'{time}' is named for {ends[0]} and '{event}' for {ends[1]}. Use the time and the status of one "
            "endpoint; if they do belong together, name it with --endpoint."
        )


def _time_unit(column: str, given: TimeUnit | None) -> TimeUnit:
    # In `dmfs_5yr`, the years are a cut-off and not the unit.
    undated = re.sub(r"(?i)\d[\W_]?(y|m|d)[a-z]*", "", column)
    named = [unit for unit, words in _UNIT_WORDS.items() if _has_word(undated, words)]
    if given and named and given not in named:
        raise InputError(f"The name '{column}' says {named[0]}, but --time-unit says {given}. Correct one of them.")
    if not given and len(named) != 1:
        raise InputError(f"The name '{column}' does not say its unit. Give --time-unit days, months or years.")
    return given or named[0]
