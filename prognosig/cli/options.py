"""Options that several commands share."""

from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option

ModelName = Annotated[str, Argument(metavar="MODEL", help="name (its champion), name@3, name@latest or name@ALIAS.")]
Clinical = Annotated[Path | None, Option(metavar="FILE", help="A table of clinical data, one row a sample or patient.")]
GenesIn = Annotated[
    Literal["rows", "columns"] | None, Option(help="Needed only when a table could be read either way.")
]
Probes = Annotated[Path | None, Option(metavar="FILE", help="A probe-to-gene table, for array data.")]
Json = Annotated[bool, Option("--json", help="Print JSON.")]
Port = Annotated[int, Option(min=1, max=65535)]

Expression = Annotated[list[Path] | None, Option(metavar="FILE", help="Repeat it for more layers.")]
Time = Annotated[str | None, Option(metavar="COL", help="Follow-up time.")]
Event = Annotated[str | None, Option(metavar="COL", help="Status: 1 or 0, Dead or Alive, and the like.")]
TimeUnit = Annotated[Literal["days", "months", "years"] | None, Option(help="Unless the column's name says it.")]
EventValues = Annotated[str | None, Option(metavar="A,B", help="The statuses that are events; others are censored.")]
Competing = Annotated[str | None, Option(metavar="COL", help="Status of an event that prevents this one: death, say.")]
Label = Annotated[str | None, Option(metavar="COL", help="Grade, stage, cell type or another class.")]
Levels = Annotated[str | None, Option(metavar="A+B,C", help="The classes to keep and merge, such as 1+2,3.")]
Endpoint = Annotated[str | None, Option(help="What to call the outcome.")]
Group = Annotated[str | None, Option(metavar="COL", help="The patient column, if not evident; or none.")]
Where = Annotated[list[str] | None, Option(metavar="COL=VALUE", help="Keep these samples; also COL!=VALUE.")]

SOME_REFUSED = 3
