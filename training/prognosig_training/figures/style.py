"""One look for every figure. Build a figure inside `styled`, which decides how its text is read."""

import io
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from matplotlib import rc_context
from matplotlib.figure import Figure

# Okabe and Ito's colours, which readers with any colour vision can tell apart.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#E69F00", "#CC79A7", "#56B4E9", "#000000", "#999999")
# Users' labels are text, even with dollar signs in them.
_STYLE: Any = {"text.parse_math": False, "axes.spines.top": False, "axes.spines.right": False, "font.size": 10}


@contextmanager
def styled(width: float = 7.5, height: float = 5.5) -> Iterator[Figure]:
    """A new figure of this size in inches."""
    with rc_context(_STYLE):
        yield Figure(figsize=(width, height), layout="constrained")


def as_png(figure: Figure) -> bytes:
    image = io.BytesIO()
    with rc_context(_STYLE):
        figure.savefig(image, format="png", dpi=130)
    return image.getvalue()
