# From the project's folder: python -m build --wheel && bentoml build -f deploy/bentofile.yaml .
service: prognosig_serving.service:Prognosig
include: [README.md]
python:
  wheels: [dist/*.whl]
  lock_packages: false
