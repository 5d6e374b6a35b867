"""The service's read-only MLflow account. Run as a script, it makes the account or renews its password."""

import os
from typing import Any

SERVICE = "service"


def authenticate() -> Any:
    """MLflow's READ permission still lets an account register a name of its own, which the service would then serve."""
    from flask import request
    from mlflow.server import auth

    credentials = auth.authenticate_request_basic_auth()
    if getattr(credentials, "username", None) == SERVICE and request.method not in ("GET", "HEAD"):
        return auth.make_forbidden_response()
    return credentials


if __name__ == "__main__":
    from mlflow.exceptions import MlflowException
    from mlflow.server.auth.client import AuthServiceClient

    client, password = AuthServiceClient(os.environ["MLFLOW_TRACKING_URI"]), os.environ["SERVICE_PASSWORD"]
    try:
        client.create_user(SERVICE, password)
    except MlflowException as error:
        if error.error_code != "RESOURCE_ALREADY_EXISTS":
            raise
        client.update_user_password(SERVICE, password)
