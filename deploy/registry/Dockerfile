# An MLflow server with accounts, on PostgreSQL and S3.
ARG BASE=python:3.14-slim
FROM ${BASE}
COPY requirements.txt /tmp/
RUN python3 -m venv /opt/mlflow && /opt/mlflow/bin/pip install --no-cache-dir -r /tmp/requirements.txt \
    && useradd --create-home --uid 10001 mlflow
COPY *.py /app/
USER 10001
WORKDIR /app
ENV PATH=/opt/mlflow/bin:$PATH
