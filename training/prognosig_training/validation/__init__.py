"""Testing a registered model on another cohort."""
