#!/usr/bin/env bash
# Builds the Dockerfile on a fresh Debian base, with no Docker engine, and has the image score a real sample.
# Needs root, debootstrap, buildah, micromamba, and the project installed in .venv.
set -euo pipefail
cd "$(dirname "$0")/.."
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
builder() { buildah --storage-driver vfs --root "$work/images" --runroot "$work/run" "$@"; }

mkdir "$work/models"
export PROGNOSIG_HOME=$work/home
data=prognosig/demo/data
.venv/bin/prognosig train coxnet --name risk --expression $data/nki70_expression.csv --clinical $data/nki70_clinical.csv \
    --time metastasis_free_years --event metastasis >/dev/null
.venv/bin/prognosig models export risk -o "$work/models"
.venv/bin/prognosig predict risk $data/new_patients.csv --json >"$work/models/expected.json" || [ $? = 3 ]
cp $data/new_patients.csv scripts/probe_container.py "$work/models"
chmod -R a+rX "$work/models"

debootstrap --variant=minbase bookworm "$work/debian" >/dev/null
# Debian's own Python is too old.
micromamba create --quiet --yes --always-copy --prefix "$work/debian/opt/python" --relocate-prefix /opt/python \
    --channel conda-forge "python=$(cat .python-version)"
rm -r "$work/debian/var/cache/apt" "$work/debian/var/lib/apt/lists"
base=$(builder from scratch)
builder add --quiet "$base" "$work/debian" /
builder config --env PATH=/opt/python/bin:/usr/sbin:/usr/bin:/sbin:/bin "$base"
builder commit --quiet --rm "$base" base
builder bud --quiet --format docker --pull-never --isolation chroot --volume /etc/ssl/certs:/etc/ssl/certs:ro \
    --build-arg BASE=localhost/base --build-arg PIP_CERT=/etc/ssl/certs/ca-certificates.crt --tag prognosig .

builder inspect --type image --format '{{.Docker.Config.Healthcheck.Test}}' prognosig | grep -q readyz
container=$(builder from --pull-never prognosig)
builder run --isolation chroot --volume "$work/models:/models:ro" "$container" python /models/probe_container.py
