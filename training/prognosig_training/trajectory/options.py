"""The options of a trajectory, which `analyze trajectory` and `train scprognosis` share."""

from typing import Literal, Self

from pydantic import BaseModel, Field, model_validator

from prognosig_contracts.recipe import File, Names

MAX_GENES = 15_000
# The options that each kind of pseudotime reads.
_READS = {"marker": ("marker",), "wanderlust": ("early", "late", "markers", "start"), "column": ("column",)}


class TrajectoryOptions(BaseModel):
    pseudotime: Literal["marker", "wanderlust", "column"] | None = Field(
        default=None, description="What orders the cells. By default the kind whose options are given, or marker."
    )
    marker: str | None = Field(default=None, title="GENE", description="A gene that rises along the process, or VIM.")
    early: Names = Field(
        default=[],
        title="GENE,GENE",
        description="Wanderlust: markers of the start, by default epithelial. With --markers, its rows: COL=VALUE.",
    )
    late: Names = Field(default=[], title="GENE,GENE", description="The same for the end, by default mesenchymal.")
    markers: File = Field(default=None, description="Wanderlust: a table with a 'gene' column and each one's kind.")
    start: str | None = Field(
        default=None, title="COL=VALUE", description="Wanderlust: the cells to start among. It then needs no markers."
    )
    column: str | None = Field(default=None, title="COL", description="A column that holds your own pseudotime.")
    diffusion: int = Field(default=3, ge=0, le=20, description="MAGIC's steps; 0 leaves the values as they are.")
    min_mean: float = Field(default=0.3, ge=0, description="The mean that a gene must exceed, once imputed.")
    min_share: float = Field(default=0.2, ge=0, lt=1, description="The share of cells that must express it.")
    candidates: int = Field(default=5000, ge=2, le=MAX_GENES, description="At most this many, the most variable.")
    edge_cutoff: float | None = Field(
        default=None, gt=0, le=1, description="The lagged correlation that makes an edge, or 0.9."
    )
    edge_fdr: float | None = Field(default=None, gt=0, lt=1, description="Instead, the edges' false discovery rate.")

    @property
    def kind(self) -> str:
        return self.pseudotime or next(iter(self._kinds_with_options()), "marker")

    def _kinds_with_options(self) -> list[str]:
        return [kind for kind, options in _READS.items() if any(self._has(option) for option in options)]

    def _has(self, option: str) -> bool:
        return len(value) > 0 if isinstance(value := getattr(self, option), list) else value is not None

    @model_validator(mode="after")
    def _agree(self) -> Self:
        for other in set(self._kinds_with_options()) - {self.kind}:
            stray = next(filter(self._has, _READS[other]))
            raise ValueError(f"{stray} is for pseudotime={other}, but the pseudotime here is {self.kind}")
        if self.kind == "column" and not self.column:
            raise ValueError("pseudotime=column needs the column's name, as column")
        if bool(self.early) != bool(self.late):
            raise ValueError("give both early and late")
        if self.markers is not None and not (self.early and "=" in self.early[0] and "=" in self.late[0]):
            raise ValueError("with markers, early and late choose its rows, such as early=kind=epithelial")
        if self.edge_cutoff and self.edge_fdr:
            raise ValueError("give edge_cutoff or edge_fdr, not both")
        return self
