"""What the readers return: a numeric matrix and a table of text, both with one row a sample."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

type Floats = NDArray[np.float64]
type Ints = NDArray[np.intp]
type Flags = NDArray[np.bool_]
# A NumPy array or a SciPy CSR array; naming the latter would import SciPy into every process.
type DenseOrSparse = Any
# Text as the user wrote it, stripped; None is a missing value.
type Cells = Sequence[str | None]


@dataclass(frozen=True)
class Table:
    """Clinical data. `ids` is the column that identifies the rows; it stays among `columns` too."""

    ids: Sequence[str]
    columns: Mapping[str, Cells]
    source: str = "the clinical table"


@dataclass(frozen=True)
class Matrix:
    """Expression of samples (rows) by features (columns), float32 or float64, with NaN where missing.

    Features are spelled as in the source and may repeat. `annotations` holds what else the source
    says about each sample, such as an AnnData's `obs`.
    """

    samples: Sequence[str]
    features: Sequence[str]
    values: DenseOrSparse
    annotations: Mapping[str, Cells] = field(default_factory=dict)
    source: str = "the expression data"
    # For features that were given their approved symbol: how the source spelled them.
    source_names: Mapping[str, str] = field(default_factory=dict)
    # For features that were joined from several files: the name of each one's layer.
    layers: Mapping[str, str] = field(default_factory=dict)

    def take(self, rows: Sequence[int]) -> Self:
        if len(rows) == len(self.samples) and list(rows) == list(range(len(rows))):
            return self
        return replace(
            self,
            samples=[self.samples[row] for row in rows],
            values=self.values[np.asarray(rows, dtype=np.intp)],
            annotations={name: [cells[row] for row in rows] for name, cells in self.annotations.items()},
        )
