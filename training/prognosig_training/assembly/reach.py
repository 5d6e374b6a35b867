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
    model, genes = f"{card.name}@{card.version}", predicted[meant[0]]
    known, reaching = sorted({gene for own in predicted.values() for gene in own}), set(genes)
    unknown = f"genes beyond the {len(known):,} that it has a sequence for"
    if listed is not None:
        names = [{known[at] for at in found} for found in find_features(listed, known)]
        genes = [gene for gene, own in zip(listed, names, strict=True) if own & reaching]
        unknown = f"{names.count(set()):,} listed genes that it has no sequence for"
    if not genes:
        raise InputError(f"{model} predicts '{meant[0]}' for none of the genes. Give more --genes, or drop --reaches.")
    return genes, (
        f"Only the {len(genes):,} genes for which {model} predicts {card.endpoint}: {meant[0]} "
        f"({card.evidence.headline}) could be chosen, which also leaves out {unknown}. "
        "The evidence is for the genes' expression in tissue, not for their proteins' levels."
    )
