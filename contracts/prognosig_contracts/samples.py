"""What a client sends to be scored."""

from typing import Annotated

from pydantic import BaseModel, ConfigDict, Field, ValidatorFunctionWrapHandler, WrapValidator

MAX_SAMPLES = 10_000
MAX_PROFILE_MODELS = 32
MAX_ID_LENGTH = 256
_PLAIN_NUMBERS = frozenset([float, int, type(None)])


def _numbers(value: object, validate: ValidatorFunctionWrapHandler) -> object:
    """Most of a request is these values. Pydantic would copy them one by one, so it only sees faulty ones."""
    if type(value) is dict and _PLAIN_NUMBERS.issuperset(map(type, value.values())):
        return value
    return validate(value)


class Sample(BaseModel):
    """One patient or cell."""

    model_config = ConfigDict(extra="forbid", strict=True)

    id: Annotated[str, Field(max_length=MAX_ID_LENGTH)] | int | None = Field(
        default=None, description="Echoed in the answer; by default, the sample's position from 1."
    )
    expression: Annotated[dict[str, float | None], WrapValidator(_numbers)] = Field(
        description="By gene, on the scale the model was trained on."
    )
    clinical: dict[str, str | float | bool | None] = Field(
        default_factory=dict, description="The model's covariates, by name; null for one that is not known."
    )
    library_size: float | None = Field(
        default=None, gt=0, description="The sample's total count, when a count model is sent only its panel."
    )


class PredictRequest(BaseModel):
    model_config = ConfigDict(extra="forbid")

    samples: list[Sample] = Field(min_length=1, max_length=MAX_SAMPLES, fail_fast=True)
    explain: bool = Field(default=False, description="Adds the genes that drove each answer.")


class ProfileRequest(PredictRequest):
    models: list[str] | None = Field(
        default=None, min_length=1, max_length=MAX_PROFILE_MODELS, description="By default, every champion."
    )
