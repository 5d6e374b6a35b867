"""The MLflow pyfunc flavour. It is a loader module, so the artifact holds no code and no pickle."""

from importlib.metadata import version
from pathlib import Path
from typing import Any

from prognosig_registry.bundle import Bundle, read_bundle
from prognosig_registry.scoring.batches import from_sources
from prognosig_registry.scoring.cases import with_cases
from prognosig_registry.scoring.scorer import Scorer
from prognosig_registry.scoring.tabular import as_frame, column_types

BUNDLE_FOLDER = "bundle"
# MLflow's own name for the file that says which registered version a model folder is.
VERSION_FILE = "registered_model_meta"


class PyfuncModel:
    def __init__(self, scorer: Scorer) -> None:
        self._scorer = scorer

    def predict(self, data: Any, params: dict[str, Any] | None = None) -> Any:
        """Takes a DataFrame of genes and covariates, or an AnnData, and gives a DataFrame."""
        import pandas as pd

        scorer = self._scorer
        if isinstance(data, dict | list):
            data = pd.DataFrame([data] if isinstance(data, dict) and not _holds_columns(data) else data)
        batch = from_sources([data], genes=scorer.genes, annotations=scorer.annotations)
        return as_frame(scorer, scorer.score(batch))


def _holds_columns(data: dict[str, Any]) -> bool:
    from pandas.api.types import is_list_like

    return any(is_list_like(value) for value in data.values())


def _load_pyfunc(path: str) -> PyfuncModel:
    """MLflow calls this by name."""
    import yaml

    bundle = read_bundle(Path(path))
    registered = Path(path).parent / VERSION_FILE
    if registered.is_file():
        meta = yaml.safe_load(registered.read_bytes())
        bundle = bundle.as_version(meta["model_name"], int(meta["model_version"]))
    return PyfuncModel(Scorer(bundle))


def write_mlflow_model(bundle: Bundle, folder: Path, run_id: str) -> str:
    """Writes the bundle with the metadata that makes it an MLflow model, and returns its digest."""
    from mlflow import pyfunc
    from mlflow.models import Model, ModelSignature
    from mlflow.types import ColSpec, Schema

    scoring = bundle.scoring
    inputs = [ColSpec("double", gene, required=False) for gene in scoring.profile.genes]
    clinical = [one for one in (*scoring.covariates, scoring.stratum) if one]
    inputs += [ColSpec("string" if one.levels else "double", one.name, required=False) for one in clinical]
    if bundle.card.reads_proteins:
        inputs = [ColSpec("string", "sequence")]
    outputs: list[Any] = [ColSpec(kind, name) for name, kind in column_types(scoring.head).items()]
    signature = ModelSignature(Schema([ColSpec("string", "id", required=False), *inputs]), Schema(outputs))
    # This tells MLflow that the model checks its own input. Otherwise MLflow drops the columns that the
    # signature does not spell (other gene names, the genes of a total), and quotes the data in its errors.
    signature._is_signature_from_type_hint = True
    model = Model(artifact_path=folder.name, run_id=run_id, signature=signature)
    pyfunc.add_to_model(model, loader_module=__name__, data=BUNDLE_FOLDER)
    digest = with_cases(bundle).write(folder / BUNDLE_FOLDER)
    model.save(folder / "MLmodel")
    # A comment, because an installer would fetch whatever package has this name from a public index.
    (folder / "requirements.txt").write_text(f"# Needs Prognosig {version('prognosig')} or later installed.\n")
    return digest
