# From the project's folder: python -m build --wheel && bentoml build
service: prognosig_serving.service:Prognosig
include: [README.md]
python:
  wheels: [dist/*.whl]
  lock_packages: false
