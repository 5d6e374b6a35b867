"""What an analysis declares. Its command, Python function, recipe entry and MLflow run all follow from that."""

from collections.abc import Iterator
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, Literal

from pydantic import Field

from prognosig_contracts.card import TransformName
from prognosig_contracts.files import digest
from prognosig_contracts.files.sources import is_anndata, is_frame, path_of
from prognosig_contracts.recipe import CohortOptions, Name, Options
from prognosig_registry.store.location import Store
from prognosig_registry.store.runs import log_run
from prognosig_training.assembly.gene_list import listed_genes
from prognosig_training.assembly.inputs import check_rereadable
from prognosig_training.assembly.samples import Samples, read_samples
from prognosig_training.progress import Progress
from prognosig_training.result import Result


class Analysis(Options):
    """The fields are the options. A field's description is its help; its title, such as COL, names its value."""

    name: Name | None = Field(default=None, title="NAME", description="What to call the run and its files.")

    def run(self, progress: Progress) -> Result:
        raise NotImplementedError

    @classmethod
    def command(cls) -> str:
        return cls.__module__.rpartition(".")[2].replace("_", "-")

    def run_and_log(self, store: Store, progress: Progress, output: Path | None = None) -> Result:
        started, name = datetime.now(UTC), self.name or self.command()
        sources = dict(self._sources())
        check_rereadable(*sources.values())
        result = replace(self.run(progress), name=name)
        for remark in result.remarks:
            progress.say(f"  {remark}")
        if output:
            result.save(output, inputs=sources.values())
        parameters = {key: value for key, value in self if value is not None and not _takes_files(self, key)}
        for role, source in sources.items():
            if is_frame(source) or is_anndata(source) or ((path := path_of(source)) and path.exists()):
                parameters[f"sha256.{role}"] = digest(source)
            elif isinstance(source, str | Result):
                parameters[role] = source if isinstance(source, str) else f"{source.name}, run {source.run_id}"
        tags = {"task": "analysis", "analysis": self.command()}
        run_id = log_run(
            store, name, metrics=result.summary, parameters=parameters, tags=tags, files=result.files, started=started
        )
        return result.logged_as(run_id)

    def _sources(self) -> Iterator[tuple[str, Any]]:
        for key, value in self:
            if value is not None and _takes_files(self, key):
                several = type(self).model_fields[key].title == "FILE..."
                for number, source in enumerate(value if several else [value], 1):
                    yield (f"{key}_{number}" if number > 1 else key), source


def _takes_files(options: Options, key: str) -> bool:
    return (type(options).model_fields[key].title or "").startswith("FILE")


class CohortAnalysis(Analysis, CohortOptions):
    """An analysis of expression, which is read as for training."""

    transform: Literal["auto", TransformName] = Field(default="auto", description="What brings values to a log scale.")

    def samples(self, *columns: str | None, cells: bool = False) -> Samples:
        """Those that pass `--where`. `columns` are the clinical columns that will be used."""
        listed = listed_genes(self, Store.from_environment())
        genes = listed.genes if listed else None
        return read_samples(self, genes, columns, transform=self.transform, cells=cells).where(self.where)
