"""Each cell's place in the process, from 0 to 1."""

from collections.abc import Sequence

import numpy as np
from sklearn.preprocessing import normalize

from prognosig_contracts.errors import InputError, some
from prognosig_contracts.genes import find_features
from prognosig_contracts.tables import Floats, Ints, Matrix
from prognosig_training.assembly.gene_list import gene_rows
from prognosig_training.assembly.roster import Roster, matching
from prognosig_training.trajectory.imputation import Diffusion, principal_components
from prognosig_training.trajectory.options import TrajectoryOptions
from prognosig_training.trajectory.ranking import numbers
from prognosig_training.trajectory.wanderlust import wanderlust

EPITHELIAL = "CDH1 CLDN3 CLDN4 CLDN7 DSP EPCAM ESRP1 FXYD3 GRHL2 KRT7 KRT8 KRT18 KRT19 MUC1 OCLN"
MESENCHYMAL = "ACTA2 CDH2 COL1A1 FN1 MMP2 S100A4 SERPINE1 SNAI1 SNAI2 SPARC TAGLN TWIST1 VIM ZEB1 ZEB2"
_MARKERS_EACH, _COMPONENTS, _STARTING_SHARE = 10, 20, 0.02


def pseudotime(
    options: TrajectoryOptions, cells: Matrix, roster: Roster, diffusion: Diffusion, imputed: Floats, seed: int
) -> tuple[Floats, list[str]]:
    """With the markers that were used. `imputed` holds the genes that passed the filter."""
    markers: list[int] = []
    if options.column:
        time = numbers(roster, options.column)
    elif options.kind == "marker":
        markers = _found([options.marker or "VIM"], cells, "marker", "a gene that rises along the process").tolist()[:1]
        time = diffusion.imputed(cells.values[:, markers])[:, 0]
    else:
        # Cells are compared by angle: otherwise those in which more was detected lie further from all the others.
        if options.start and not options.early:
            space = principal_components(normalize(imputed), _COMPONENTS, seed)
            earliness = np.zeros(len(space))
        else:
            early, late = (_most_variable(options, end, cells, diffusion) for end in ("early", "late"))
            if both := set(early) & set(late):
                raise InputError(f"{cells.features[both.pop()]} is both an early and a late marker. Keep it in one.")
            markers = early + late
            levels = diffusion.imputed(cells.values[:, markers])
            earliness = levels[:, : len(early)].mean(axis=1) - levels[:, len(early) :].mean(axis=1)
            space = normalize(levels)
        time = wanderlust(space, _starts(space, earliness, roster, options.start), seed)
    if len(np.unique(time.round(9))) < 3:
        raise InputError("The pseudotime has under three distinct values. Order the cells by another marker or column.")
    return (time - time.min()) / np.ptp(time), [cells.features[gene] for gene in markers]


def _found(genes: Sequence[str], cells: Matrix, option: str, wanted: str) -> Ints:
    found = np.unique([at for positions in find_features(genes, cells.features) for at in positions])
    if not len(found):
        raise InputError(f"{some(genes)}: absent from the cells, or constant in them. Give {wanted} as `{option}`.")
    return found


def _most_variable(options: TrajectoryOptions, end: str, cells: Matrix, diffusion: Diffusion) -> list[int]:
    genes = getattr(options, end) or (EPITHELIAL if end == "early" else MESENCHYMAL).split()
    if options.markers is not None:
        rows = gene_rows(options.markers, "`markers`")
        rows.keep(matching(rows, ",".join(genes), staged=False), f"not {end} markers")
        genes = list(filter(None, rows.cells("gene")))
    found = _found(genes, cells, end, f"genes that are high {end} in the process")
    spread = diffusion.imputed(cells.values[:, found]).std(axis=0)
    return found[np.argsort(-spread, kind="stable")[:_MARKERS_EACH]].tolist()


def _starts(space: Floats, earliness: Floats, roster: Roster, condition: str | None) -> Ints:
    """The few earliest cells. Without markers, those of `condition` that lie furthest from the other cells."""
    among = matching(roster, condition, staged=False) if condition else np.ones(len(space), dtype=bool)
    if not earliness.any():
        if among.all() or not among.any():
            raise InputError(f"`start` {condition} must hold for some of the cells, and not for all.")
        earliness = space @ (space[among].mean(axis=0) - space[~among].mean(axis=0))
    rows = np.flatnonzero(among)
    return rows[np.argsort(-earliness[rows], kind="stable")[: max(1, int(_STARTING_SHARE * len(space)))]]
