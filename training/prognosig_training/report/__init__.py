"""The report of a training run or a validation: one HTML file, with no script and no outside resource."""
