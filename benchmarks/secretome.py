"""The figures of docs/secretome.md. The check of the families needs DIAMOND (Debian: diamond-aligner) on the PATH."""

import io
import shutil
import subprocess

import numpy as np
import pandas as pd
from Bio.SeqUtils.ProtParam import ProteinAnalysis
from scipy.stats import binomtest
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import GroupKFold, KFold, cross_val_score
from sklearn.preprocessing import scale
from sklearn.svm import LinearSVC

import prognosig
from common import DATA, ROOT, SCRATCH, median_seconds, print_table
from prognosig_contracts.files import read_expression, read_gene_list
from prognosig_contracts.genes import find_features
from prognosig_contracts.proteins import AMINO_ACIDS, SEQUENCE
from prognosig_contracts.proteins.features import FEATURES, feature_values
from prognosig_training.gene_sets import panels

PROTEINS = read_expression(DATA / "reference/proteins/human.fasta.gz", annotations=[SEQUENCE])
SEQUENCES = pd.Series(PROTEINS.annotations[SEQUENCE], PROTEINS.samples)


def speed() -> None:
    sample = [one for one in SEQUENCES[::10] if set(one) <= set(AMINO_ACIDS)]

    def with_biopython() -> np.ndarray:
        analyses = map(ProteinAnalysis, sample)
        return np.array([(one.gravy(), one.aromaticity(), one.instability_index()) for one in analyses])

    ours, values = median_seconds(lambda: feature_values(sample), 3)
    theirs, expected = median_seconds(with_biopython, 3)
    shared = [FEATURES.index(name) for name in ("hydropathy", "aromatic_share", "instability")]
    np.testing.assert_allclose(values[:, shared], expected, atol=1e-9)
    print_table(
        [f"Features of {len(sample):,} proteins", "Seconds"],
        [[f"Prognosig, all {len(FEATURES)}", f"{ours:.2f}"], ["Biopython's ProteinAnalysis, 3", f"{theirs:.2f}"]],
    )


def held_out(name: str) -> pd.DataFrame:
    import mlflow

    mlflow.set_tracking_uri(prognosig.tracking_uri())
    run = mlflow.MlflowClient().get_model_version(name, "1").run_id
    text = mlflow.artifacts.load_text(f"runs:/{run}/proteins.csv")
    return pd.read_csv(io.StringIO(text), index_col="protein", keep_default_na=False).loc[SEQUENCES.index]


def accuracy(models: list[prognosig.Model], tables: dict[str, pd.DataFrame]) -> None:
    values, rows = scale(feature_values(list(SEQUENCES))), []
    for model in models:
        table, metrics = tables[model.card.name], model.card.evidence.metrics
        listed, peer = table.label == "yes", LinearSVC(C=0.001, class_weight="balanced")
        by_family, at_random = (
            cross_val_score(peer, values, listed, cv=folds, scoring="roc_auc").mean()
            for folds in (GroupKFold().split(values, groups=table.family), KFold(shuffle=True, random_state=0))
        )
        signal = roc_auc_score(listed, values[:, FEATURES.index("signal_peptide")])
        figures = (metrics["sensitivity"].value, metrics["specificity"].value, signal, by_family, at_random)
        rows.append([model.card.name, listed.sum(), metrics["auc"], *(f"{one:.3f}" for one in figures)])
    header = ["Model", "Listed", "AUC", "Sensitivity", "Specificity", "Signal peptide alone"]
    print_table([*header, "LinearSVC by family", "LinearSVC at random"], rows)


def printed_genes(tables: dict[str, pd.DataFrame]) -> None:
    rows = []
    for panel, name in (("breast-blood-36", "blood"), ("breast-blood-36", "plasma"), ("breast-urine-15", "urine")):
        table = tables[name]
        found = [at[0] for at in find_features(read_gene_list(panels()[panel]), list(table.index)) if at]
        called = table.held_out_probability_yes > 0.5
        hits = int(called.iloc[found].sum())
        p_value = binomtest(hits, len(found), called.mean(), alternative="greater").pvalue
        listed = (table.label.iloc[found] == "yes").sum()
        rows.append([panel, name, len(found), listed, hits, f"{called.mean() * len(found):.1f}", f"{p_value:.1g}"])
    print_table(["Panel", "Model", "With a sequence", "Listed", "Called, held out", "By chance", "p"], rows)


def families_against_diamond(family: pd.Series) -> None:
    # The thresholds of the search were set on every twelfth protein from the first, so these are others.
    for name, sequences in (("all", SEQUENCES), ("sample", SEQUENCES[6::12])):
        (SCRATCH / f"{name}.fa").write_text("".join(f">{gene}\n{text}\n" for gene, text in sequences.items()))
    subprocess.run(["diamond", "makedb", "--in", "all.fa", "-d", "all", "--quiet"], cwd=SCRATCH, check=True)
    columns = ["qseqid", "sseqid", "pident", "qcovhsp", "scovhsp"]
    search = "diamond blastp -q sample.fa -d all -o hits.tsv --sensitive -k 0 -e 1e-5 --quiet --outfmt 6"
    subprocess.run([*search.split(), *columns], cwd=SCRATCH, check=True)
    hits = pd.read_csv(SCRATCH / "hits.tsv", sep="\t", names=columns).query("qseqid != sseqid")
    hits["together"] = family[hits.qseqid].to_numpy() == family[hits.sseqid].to_numpy()
    rows = []
    for identity, cover in ((50, 50), (40, 50), (30, 50), (0, 50), (0, 0)):
        pairs = hits[(hits.pident >= identity) & (hits.qcovhsp >= cover) & (hits.scovhsp >= cover)]
        whole = pairs.groupby("qseqid").together.all()
        rows.append([identity, cover, f"{len(pairs):,}", f"{pairs.together.mean():.1%}", f"{whole.mean():.1%}"])
    print_table(["Identity from", "Cover from", "Pairs", "In one family", "Proteins with every such relative"], rows)


def restricted_panels() -> None:
    folder, rows = DATA / "breast/tcga-brca", []
    for reaches in (None, "plasma", "urine", "blood"):
        card = prognosig.train(
            "svm-rfe",
            name=f"grade-{reaches}",
            expression=folder / "expression.parquet",
            clinical=folder / "clinical.csv",
            label="grade",
            levels="1-2,3",
            genes=folder / "genes.csv",
            genes_where="top_variance=1",
            reaches=reaches,
            set={"max_genes": 30, "random_panels": 0},
        ).card
        rows.append([reaches, card.data.candidate_genes, len(card.genes), card.evidence.metrics["auc"]])
    print_table(["--reaches", "Candidates", "Panel", "AUC, grade 3 against 1-2"], rows)


if __name__ == "__main__":
    speed()
    trained = prognosig.train_recipe(ROOT / "recipes/secretome.yaml", folder=DATA)
    answers = {model.card.name: held_out(model.card.name) for model in trained}
    accuracy(trained, answers)
    printed_genes(answers)
    if shutil.which("diamond"):
        families_against_diamond(answers["blood"].family)
    restricted_panels()
