"""The BentoML service. It scores with the registry's scorer and knows nothing of training."""

WORKERS_VARIABLE = "PROGNOSIG_WORKERS"
