"""The usual way to put a model in MLflow. It gives the score or probabilities alone: no checks, groups or survival."""

import shutil
from collections.abc import Callable
from pathlib import Path
from typing import Any

import mlflow


def save_peer(predict: Callable[[Any], Any], path: Path) -> None:
    # Defined here so that it is pickled whole, and the servers need not import this file.
    class Model(mlflow.pyfunc.PythonModel):
        def predict(self, context, model_input, params=None) -> Any:
            return predict(model_input)

    shutil.rmtree(path, ignore_errors=True)
    # No signature: enforcing one would make the peers slower.
    mlflow.pyfunc.save_model(path, python_model=Model(), pip_requirements=[])
