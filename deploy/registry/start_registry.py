"""Starts MLflow's server with its accounts in the same database as its runs. Arguments go to `mlflow server`."""

import configparser
import os
import sys
import tempfile
from pathlib import Path
from urllib.parse import urlsplit

import boto3

if __name__ == "__main__":
    s3 = boto3.client("s3", endpoint_url=os.environ["MLFLOW_S3_ENDPOINT_URL"])
    bucket = urlsplit(os.environ["MLFLOW_ARTIFACTS_DESTINATION"]).netloc
    if bucket not in [one["Name"] for one in s3.list_buckets()["Buckets"]]:
        s3.create_bucket(Bucket=bucket)

    # MLflow reads these from a file only, and they hold a password, so the file is made here and not kept in git.
    settings = configparser.ConfigParser()
    settings["mlflow"] = {
        "default_permission": "READ",
        "database_uri": os.environ["MLFLOW_BACKEND_STORE_URI"],
        "admin_username": "admin",
        "authorization_function": "registry_accounts:authenticate",
        # The service asks every two seconds, and checking a password is slow on purpose.
        "auth_cache_ttl_seconds": "60",
    }
    with tempfile.NamedTemporaryFile("w", suffix=".ini", delete=False) as file:
        settings.write(file)
    environment = os.environ | {"MLFLOW_AUTH_CONFIG_PATH": file.name, "PYTHONPATH": str(Path(__file__).parent)}
    command = [sys.executable, "-m", "mlflow", "server", "--app-name", "basic-auth", *sys.argv[1:]]
    os.execve(sys.executable, command, environment)
