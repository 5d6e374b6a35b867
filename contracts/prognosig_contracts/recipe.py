"""A recipe: the options of one training run, whether typed, passed from Python or kept in a YAML file."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    ValidationError,
    model_validator,
)

from prognosig_contracts.errors import InputError, explain, suggest
from prognosig_contracts.steps import read_steps

TimeUnit = Literal["days", "months", "years"]


def check_name(name: str) -> str:
    if not re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9._-]{0,99}", name):
        raise InputError(
            f"'{name[:120]}' cannot name a model. Use up to 100 letters, digits, '.', '_' and '-', "
            "starting with a letter or digit."
        )
    return name


def _wrapped(value: object) -> object:
    return value if isinstance(value, list | tuple) else [value]


def as_list(value: object) -> object:
    """A list, one item, or text with commas between the items."""
    return [part.strip() for part in value.split(",") if part.strip()] if isinstance(value, str) else _wrapped(value)


def _as_conditions(value: object) -> object:
    if not isinstance(value, dict):
        return _wrapped(value)
    return [
        f"{column}={','.join(map(str, wanted)) if isinstance(wanted, list | tuple) else wanted}"
        for column, wanted in value.items()
    ]


def _plain(value: Any) -> object:
    """A setting from Python as it would be typed or read from a recipe. A DataFrame stays one."""
    value = value.tolist() if hasattr(value, "tolist") else value
    if isinstance(value, list | tuple):
        return [_plain(one) for one in value]
    return str(value) if isinstance(value, Path) else value


Names = Annotated[list[str], BeforeValidator(as_list)]

Name = Annotated[str, AfterValidator(check_name)]
# An option's title is what `--help` calls its value. FILE marks a path, and dots an option that may be repeated.
File = Annotated[Any, Field(title="FILE")]
Files = Annotated[list[Any], BeforeValidator(_wrapped), Field(title="FILE...")]
FileOrName = Annotated[Any, Field(title="FILE|NAME")]
Conditions = Annotated[list[str], BeforeValidator(_as_conditions), Field(title="COL=VALUE...")]


class Options(BaseModel):
    """The file options take a path, or from Python a DataFrame or AnnData."""

    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True, frozen=True, allow_inf_nan=False)


class GeneOptions(Options):
    genes: FileOrName = Field(default=None, description="A gene list, an expression file, a built-in panel or a model.")
    genes_where: str | None = Field(default=None, title="COL=VALUE", description="Only these rows of a gene table.")
    reaches: str | None = Field(
        default=None, title="MODEL", description="Only genes that this `secretome` model puts in blood or urine."
    )

    @model_validator(mode="after")
    def _has_a_table(self) -> Self:
        if self.genes_where and self.genes is None:
            raise ValueError("--genes-where needs a table of genes, given with --genes")
        return self


class CohortOptions(GeneOptions):
    expression: Files = Field(min_length=1, description="Repeat it for more layers.")
    clinical: File = Field(default=None, description="A table of clinical data, one row a sample or patient.")
    where: Conditions = Field(default=[], description="Keep these samples; also COL!=VALUE.")
    group: str | None = Field(default=None, title="COL", description="The patient column, if not evident; or none.")
    genes_in: Literal["rows", "columns"] | None = Field(
        default=None, description="Needed only when a table could be read either way."
    )
    probes: File = Field(default=None, description="A probe-to-gene table, for array data.")


class Recipe(CohortOptions):
    method: str
    name: Name
    time: str | None = None
    event: str | None = None
    time_unit: TimeUnit | None = None
    event_values: Names = []
    competing: str | None = None
    label: str | None = None
    levels: Names = []
    endpoint: str | None = Field(default=None, max_length=200)
    covariates: Names = []
    set: dict[str, Annotated[Any, BeforeValidator(_plain)]] = {}
    seed: int = Field(default=0, ge=0, lt=2**32)

    @property
    def needs_outcome(self) -> bool:
        """Subtypes are found with none, and then compared with whichever are given."""
        return self.method != "subtypes"

    @model_validator(mode="after")
    def _has_one_outcome(self) -> Self:
        survival_options = self.time or self.event or self.time_unit or self.event_values or self.competing
        if self.label and survival_options and self.needs_outcome:
            raise ValueError("give either --label, or --time and --event, not both")
        if not (self.time and self.event) and (survival_options or (self.needs_outcome and not self.label)):
            raise ValueError("name the outcome with --time COL --event COL, or with --label COL")
        if self.levels and not self.label:
            raise ValueError("--levels needs --label")
        return self


def flag_of(option: str) -> str:
    return f"--{option.replace('_', '-')}"


def parse_options[Kind: Options](kind: type[Kind], options: Mapping[str, Any], command: str) -> Kind:
    """An option that is None takes its default."""
    given, fields = {key: value for key, value in options.items() if value is not None}, kind.model_fields
    for key in sorted(given.keys() - fields.keys()):
        raise InputError(f"`{command}` has no option '{key}'. {suggest(key, fields)}")
    if missing := [key for key, field in fields.items() if field.is_required() and key not in given]:
        needed = " and ".join(f"a {key.upper()}" if key in ("method", "model") else flag_of(key) for key in missing)
        raise InputError(f"`{command}` needs {needed}. `prognosig {command} --help` lists the options.")
    try:
        return kind.model_validate(given)
    except ValidationError as error:
        raise InputError(f"The options of `{command}` are incomplete or wrong: {explain(error)}.") from None


def make_recipe(options: Mapping[str, Any]) -> Recipe:
    return parse_options(Recipe, options, "train")


def read_recipes(path: Path, folder: Path | None = None, overrides: Mapping[str, Any] | None = None) -> list[Recipe]:
    """The models of a recipe file, without its other steps. `overrides` apply to every model."""
    steps = [step for step in read_steps(path, folder) if step.verb == "train"]
    return [make_recipe(step.options_for(titles_of(Recipe), overrides)) for step in steps]


def titles_of(kind: type[Options]) -> dict[str, str]:
    return {key: field.title or "" for key, field in kind.model_fields.items()}


def split_settings(settings: Sequence[str]) -> dict[str, str]:
    for setting in settings:
        if "=" not in setting:
            raise InputError(f"Cannot read --set '{setting}'. Write KEY=VALUE.")
    return {key.strip(): value.strip() for key, _, value in (setting.partition("=") for setting in settings)}
