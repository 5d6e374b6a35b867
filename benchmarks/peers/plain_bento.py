"""BentoML as its guide to MLflow models sets it up, with the access log off."""

import os

import bentoml
import mlflow
import pandas as pd


@bentoml.service(workers=1, logging={"access": {"enabled": False}})
class Plain:
    def __init__(self) -> None:
        self.model = mlflow.pyfunc.load_model(os.environ["PEER_MODEL"])

    @bentoml.api
    def predict(self, dataframe_records: list[dict]) -> dict[str, list]:
        return {"predictions": self.model.predict(pd.DataFrame(dataframe_records)).tolist()}
