"""From single cells to a ranking of genes: imputation, pseudotime, switches and a lagged network."""
