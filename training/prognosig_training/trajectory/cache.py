"""A trajectory is computed once for the same content and options, and kept as JSON in the store's home."""

import hashlib
from contextlib import suppress

from pydantic import ValidationError

from prognosig_contracts.errors import InputError
from prognosig_contracts.files import digest
from prognosig_contracts.recipe import CohortOptions
from prognosig_registry.scoring.output import write_whole
from prognosig_registry.store.location import Store
from prognosig_training.analyses.base import CohortAnalysis
from prognosig_training.assembly.gene_list import listed_genes
from prognosig_training.assembly.inputs import check_rereadable
from prognosig_training.assembly.samples import read_samples
from prognosig_training.assembly.tissues import column_of
from prognosig_training.export.bundle import library_versions
from prognosig_training.progress import Progress
from prognosig_training.trajectory.course import Course, compute
from prognosig_training.trajectory.options import TrajectoryOptions

# Raise it when the same cells and options would give another result.
_REVISION = 2


def course_of(cells: CohortAnalysis, options: TrajectoryOptions, seed: int, progress: Progress) -> Course:
    store = Store.from_environment()
    listed = listed_genes(cells, store)
    genes = listed.genes if listed else None
    files = [*cells.expression, cells.clinical, cells.probes, options.markers]
    check_rereadable(*files)
    key = [
        [_REVISION, library_versions(), seed, genes, options.kind],
        [None if source is None else digest(source) for source in files],
        cells.model_dump(include={"where", "genes_in", "transform"}),
        [getattr(options, name) for name in TrajectoryOptions.model_fields if name not in ("markers", "pseudotime")],
    ]
    path = store.home / "trajectories" / f"{hashlib.sha256(repr(key).encode()).hexdigest()}.json"
    with suppress(OSError, ValidationError):
        course = Course.model_validate_json(path.read_bytes())
        progress.say("  The trajectory is from the cache.")
        return course
    # Cells are not split by patient here, so one whose patient is unknown stays.
    reading: CohortOptions = cells.model_copy(update={"group": "none"})
    columns = [options.column, column_of(options.start)]
    samples = read_samples(reading, None, columns, transform=cells.transform, cells=True).where(cells.where)
    course = compute(samples, options, genes, seed, progress)
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        write_whole(path, course.model_dump_json().encode())
    except OSError, InputError:
        progress.say(f"  Cannot write to {path.parent}, so the trajectory is not cached.")
    return course
