"""Predictions written beside the cells they are for, in an AnnData or a copy of an h5ad file."""

import shutil
import warnings
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from prognosig_contracts.errors import InputError
from prognosig_contracts.files import Source
from prognosig_contracts.files.cells import tidy
from prognosig_contracts.files.sources import damaged, is_anndata, is_folder, open_source
from prognosig_contracts.files.typed import FrameGrid
from prognosig_registry.frozen import LabelHead
from prognosig_registry.scoring.composition import composition, tumour_column
from prognosig_registry.scoring.scored import Scored
from prognosig_registry.scoring.scorer import Scorer
from prognosig_registry.scoring.tabular import as_frame

if TYPE_CHECKING:
    from anndata import AnnData


def annotated(data: AnnData, scorer: Scorer, parts: Iterable[Scored]) -> AnnData:
    """A copy of `data`, in memory."""
    if not is_anndata(data):
        raise InputError("`annotate` takes an AnnData. Open the file with anndata.read_h5ad, or use `predict`.")
    copy = data.to_memory(copy=True)
    for slot, entries in _additions(copy.obs, scorer, parts).items():
        for key, value in entries.items():
            getattr(copy, slot)[key] = value
    return copy


def copy_annotated(source: Source, path: Path, scorer: Scorer, parts: Iterable[Scored]) -> None:
    """The file is copied and added to, so that the matrix is never held, and all else in it stays as it was."""
    import h5py
    from anndata import settings
    from anndata.io import read_elem, write_elem

    with open_source(source) as opened, path.open("wb") as copy:
        shutil.copyfileobj(opened.stream, copy)
    with (
        h5py.File(path, "r+") as file,
        warnings.catch_warnings(action="ignore"),  # about older versions of the format
        settings.override(allow_write_nullable_strings=True),
    ):
        obs = read_elem(file["obs"])
        additions = _additions(obs, scorer, parts)
        write_elem(file, "obs", obs.assign(**additions.pop("obs")))
        for slot, entries in additions.items():
            if slot not in file:
                write_elem(file, slot, {})
            for key, value in entries.items():
                write_elem(file[slot], key, value)


def _additions(obs: Any, scorer: Scorer, parts: Iterable[Scored]) -> dict[str, dict[str, Any]]:
    """Every key holds the model's name, so none replaces the user's own or another model's."""
    import pandas as pd
    from pandas.api.types import is_numeric_dtype

    frame, head, key = as_frame(scorer, parts), scorer.bundle.scoring.head, f"prognosig_{scorer.card.name}"
    answers = frame.loc[:, "status":"notes"]
    record: dict[str, Any] = {name: value for name, value in scorer.stamp.items() if value is not None}
    additions: dict[str, dict[str, Any]] = {"obsm": {}, "uns": {key: record}}
    if isinstance(head, LabelHead):
        # HDF5 reads a slash in a name as a path, so labels such as CD4/CD25 may only be values.
        probabilities = answers[[f"probability_{label}" for label in head.labels]]
        answers = answers.drop(columns=probabilities.columns).assign(probability=probabilities.max(axis=1))
        additions["obsm"][f"{key}_probabilities"] = probabilities.to_numpy(copy=True)
        record["labels"] = list(head.labels)
        grid = FrameGrid(obs)
        columns = {name: tidy(grid.column(at)) for at, name in enumerate(grid.header) if name}
        if column := tumour_column(columns):
            table = composition(frame["label"].tolist(), columns[column], head.labels)
            record["composition"] = table.rename(columns=lambda name: name.replace("/", "|"))
    additions["obs"] = {
        f"{key}_{name}": own.array if is_numeric_dtype(own) else pd.Categorical(own.where(own != ""))
        for name, own in answers.items()
    }
    return additions


def check_annotatable(files: Sequence[Path]) -> None:
    import h5py

    if len(files) == 1 and not is_folder(files[0]):
        with open_source(files[0]) as opened, damaged(opened.name, OSError):
            if opened.format == "hdf5":
                with h5py.File(opened.stream) as file:
                    if "obs" in file:
                        return
    raise InputError("An .h5ad output is a copy of one h5ad input, with the predictions added. Write a .csv instead.")
