"""`prognosig analyze`. Each command is built from its analysis's options, and only when it is asked for."""

from inspect import Parameter, Signature
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal, get_args, get_origin

from typer import Option, Typer
from typer.core import TyperCommand, TyperGroup
from typer.main import get_command

from prognosig.cli.options import Json

if TYPE_CHECKING:
    from pydantic.fields import FieldInfo

    from prognosig_training.result import Result

Output = Annotated[Path | None, Option("--output", "-o", metavar="FOLDER", help="Write the tables and figures here.")]
_ROWS_SHOWN = 10


class _Analyses(TyperGroup):
    def _listed(self) -> dict[str, Any]:
        from prognosig_training.analyses import descriptions

        self.commands = {name: TyperCommand(name, help=text) for name, text in descriptions().items()}
        return dict(self.commands)

    def list_commands(self, ctx: Any) -> list[str]:
        return list(self._listed())

    def resolve_command(self, ctx: Any, args: list[str]) -> Any:
        if listed := self._listed().get(args[0]):
            self.commands[args[0]] = _command(args[0], listed.help)
        return super().resolve_command(ctx, args)


app = Typer(cls=_Analyses, help="Analyses that yield tables and figures rather than a model.", no_args_is_help=True)


def _command(name: str, description: str) -> Any:
    from prognosig.cli.terminal import TerminalProgress, show
    from prognosig_contracts.recipe import parse_options
    from prognosig_registry.store.location import Store
    from prognosig_training.analyses import analysis_named

    analysis = analysis_named(name)

    def run(output: Path | None, json: bool, **options: Any) -> None:
        chosen = parse_options(analysis, options, f"analyze {name}")
        result = chosen.run_and_log(Store.from_environment(), TerminalProgress(), output)
        if json:
            print(as_json(result.as_json()))
        else:
            show(describe_result(result, output))

    fields = sorted(analysis.model_fields.items(), key=lambda named: not named[1].is_required())
    annotations = {key: _option(field) for key, field in fields} | {"output": Output, "json": Json}
    run.__annotations__ = annotations
    run.__signature__ = Signature(  # type: ignore[attr-defined]
        [Parameter(key, Parameter.KEYWORD_ONLY, default=None, annotation=one) for key, one in annotations.items()]
    )
    alone = Typer(add_completion=False, rich_markup_mode=None)
    alone.command(name, help=description)(run)
    return get_command(alone)


def _option(field: FieldInfo) -> Any:
    """Values stay text, for pydantic to check as it does those of Python and of recipes."""
    kinds = [field.annotation, *get_args(field.annotation)]
    default = ",".join(map(str, field.default)) if isinstance(field.default, list | tuple) else field.default
    note = "  [required]" if field.is_required() else "" if default in (None, "") else f"  [default: {default}]"
    text = f"{field.description or ''}{note}"
    if bool in kinds:
        return Annotated[bool | None, Option(help=text)]
    choices = [str(choice) for kind in kinds if get_origin(kind) is Literal for choice in get_args(kind)]
    metavar = field.title or "|".join(choices) or ("N" if int in kinds or float in kinds else "TEXT")
    option = Option(metavar=metavar.removesuffix("..."), help=text)
    return Annotated[list[str] | None, option] if metavar.endswith("...") else Annotated[str | None, option]


def as_json(content: object) -> str:
    import orjson

    return orjson.dumps(content, default=str, option=orjson.OPT_INDENT_2 | orjson.OPT_SERIALIZE_NUMPY).decode()


def describe_result(result: Result, output: Path | None) -> str:
    from prognosig.cli.terminal import aligned
    from prognosig_training.result import rows_of

    def short(value: object) -> str:
        text = "" if value is None else f"{value:.4g}" if isinstance(value, float) else str(value)
        return text if len(text) <= 40 else f"{text[:37]}..."

    lines = [f"{result.name}: run {result.run_id}"]
    lines.append(aligned([("", name, short(value)) for name, value in result.summary.items()]))
    for name, table in (result.tables or result.per_sample).items():
        rows = [list(table.columns), *rows_of(table.head(_ROWS_SHOWN))]
        lines.append(f"\n{name}" + (f", the first {_ROWS_SHOWN} of {len(table):,} rows" * (len(table) > _ROWS_SHOWN)))
        lines.append(aligned([["", *map(short, row)] for row in rows]))
    where = f"are in {output}" if output else "are with the run in `prognosig ui`; -o FOLDER writes them out"
    if not (output or result.tables):
        where = "name samples, so they are not logged; -o FOLDER writes them out"
    return "\n".join([*lines, f"\nThe tables and figures {where}."])
