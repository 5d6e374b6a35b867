"""The form of `fingerprints.json`, so that an import can check it. Training makes the records and matches them."""

from typing import Annotated, Self

from pydantic import BaseModel, Field, ValidationError, model_validator

from prognosig_contracts.errors import BundleError, explain

FINGERPRINTS = "fingerprints.json"
SUMS = 6
# Far wider than any real value, yet nothing computed from them overflows.
_Number = Annotated[float, Field(gt=-1e50, lt=1e50)]
_Spread = Annotated[float, Field(gt=1e-50, lt=1e50)]


class FingerprintRecord(BaseModel):
    """`ids` has two hashes for each sample: of its own id, and of its patient's.

    `set_aside` is the record of the test part of `--set split`, which the model was not fitted to. `genes_from` is
    that of the model that chose its genes.
    """

    salt: str
    genes: list[str] = Field(min_length=1)
    centre: list[_Number]
    spread: list[_Spread]
    ids: list[tuple[str, str]] = []
    sums: list[Annotated[list[_Number], Field(min_length=SUMS, max_length=SUMS)]] = []
    set_aside: Self | None = None
    genes_from: Self | None = None

    @model_validator(mode="after")
    def _check_lengths(self) -> Self:
        if not len(self.genes) == len(self.centre) == len(self.spread) or len(self.sums) not in (0, len(self.ids)):
            raise ValueError("its lists differ in length")
        return self

    @classmethod
    def read(cls, content: bytes, owner: object, remedy: str) -> Self:
        try:
            return cls.model_validate_json(content)
        except ValidationError as error:
            raise BundleError(f"The {FINGERPRINTS} of {owner} is damaged: {explain(error)}. {remedy}") from None
