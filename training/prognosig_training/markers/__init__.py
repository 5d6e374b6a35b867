"""What a cell-type model's genes mark. This describes the training cells, and measures no accuracy."""

from prognosig_training.markers.description import describe_markers

__all__ = ["describe_markers"]
