#!/usr/bin/env bash
# Writes constraints.txt and the containers' requirements.txt. Needs uv; pass --upgrade for newer versions.
set -euo pipefail
cd "$(dirname "$0")/.."
options=(--quiet --universal --python-version "$(cat .python-version)" --no-annotate --custom-compile-command scripts/pin.sh "$@")
uv pip compile "${options[@]}" pyproject.toml --extra dev --output-file constraints.txt
uv pip compile "${options[@]}" serving/requirements.in --constraint constraints.txt --output-file serving/requirements.txt
uv pip compile "${options[@]}" deploy/registry/requirements.in --constraint constraints.txt \
    --output-file deploy/registry/requirements.txt
