# From the project's folder: python -m build --wheel && bentoml build
service: prognosig_serving.service:Prognosig
include: [README.md]
python:
  wheels: [dist/prognosig-0.1.0-py3-none-any.whl]
  lock_packages: false
