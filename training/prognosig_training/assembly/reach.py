"""`--reaches`: only the genes whose proteins a `secretome` model predicts to reach blood, urine or another place."""

from collections.abc import Sequence

from prognosig_contracts.clinical import category_key
from prognosig_contracts.errors import InputError, some
from prognosig_contracts.genes import find_features
from prognosig_registry.store.cache import load_bundle
from prognosig_registry.store.location import Store


def within_reach(listed: Sequence[str] | None, reference: str, store: Store) -> tuple[list[str], str]:
    """The `listed` genes, or any, that `MODEL` or `MODEL:CLASS` lets through, and a remark for the card."""
    name, _, label = reference.partition(":")
    bundle = load_bundle(store, name)
    card, predicted = bundle.card, bundle.scoring.predicted_genes
    if not card.reads_proteins:
        raise InputError(f"--reaches takes a `secretome` model, and {name} is `{card.method}`. See docs/secretome.md.")
    meant = [one for one in predicted if category_key(one) == category_key(label or "yes")]
    if len(meant) != 1:
        raise InputError(
            f"Say which class of {name} is meant, as --reaches {name}:CLASS. It has: {some(predicted, 20)}."
        )
    genes = predicted[meant[0]]
    if listed is not None:
        genes = [gene for gene, found in zip(listed, find_features(listed, genes), strict=True) if found]
    model = f"{card.name}@{card.version}"
    if not genes:
        raise InputError(f"{model} predicts '{meant[0]}' for none of the genes. Give more --genes, or drop --reaches.")
    return genes, (
        f"Only the {len(genes):,} genes for which {model} predicts {card.endpoint}: {meant[0]} "
        f"({card.evidence.headline}) could be chosen. The evidence is for their expression, not their proteins' levels."
    )
