#!/bin/sh
# Writes random passwords for compose.yaml to .env, or to the file given. It never replaces one that exists.
set -eu
file=${1:-$(dirname "$0")/../.env}
if [ -e "$file" ]; then
    echo "$file exists, and the stored data depends on its passwords. Edit it, or move it away first." >&2
    exit 2
fi
umask 077
secret() { od -An -N24 -tx1 /dev/urandom | tr -d ' \n'; }
{
    for name in POSTGRES_PASSWORD S3_SECRET MLFLOW_ADMIN_PASSWORD MLFLOW_SERVICE_PASSWORD MLFLOW_SECRET_KEY; do
        echo "$name=$(secret)"
    done
    echo "PROGNOSIG_API_KEYS=lab:$(secret)"
} >"$file"
echo "Wrote $file."
