"""Options that several analyses share."""

from typing import Annotated

from pydantic import Field

from prognosig_contracts.recipe import Names

Control = Annotated[
    str | None,
    Field(title="COL=VALUE", description="The controls, such as tissue=normal. By default, normals by TCGA barcode."),
]
Label = Annotated[str, Field(title="COL", description="Grade, stage or another ordered column.")]
Levels = Annotated[Names, Field(title="A+B,C", description="The levels to keep and merge, such as I,II,III-IV.")]
FoldChange = Annotated[float, Field(ge=1, description="The fold change that a gene must exceed.")]
Fdr = Annotated[float, Field(gt=0, le=1, description="The false discovery rate.")]
PValue = Annotated[float, Field(gt=0, le=1, description="The significance level of each test.")]
