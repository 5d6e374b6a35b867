"""The peer of `gsva`."""

import gseapy
from cores import CORES
from tables import Answer, read_expression, read_sets


def gsva(expression: str, gene_sets: str) -> Answer:
    found = gseapy.gsva(read_expression(expression).T, read_sets(gene_sets), min_size=5, threads=CORES).res2d
    scores = found.pivot(index="Name", columns="Term", values="ES").astype(float)
    return Answer(scores, lambda axes: axes.plot(scores.std().to_numpy(), "."))
