"""One look for every figure. Build a figure inside `styled`, which decides how its text is read."""

import io
import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from matplotlib import rc_context
from matplotlib.figure import Figure

# Okabe and Ito's colours, which readers with any colour vision can tell apart.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#E69F00", "#CC79A7", "#56B4E9", "#000000", "#999999")
# Users' labels are text, even with dollar signs in them.
_STYLE: Any = {"text.parse_math": False, "axes.spines.top": False, "axes.spines.right": False, "font.size": 10}
_STYLE |= {"svg.fonttype": "none", "svg.hashsalt": "prognosig"}
_NOT_IN_XML = re.compile(rb"[\x00-\x08\x0b\x0c\x0e-\x1f]")


@contextmanager
def styled(
    width: float = 7.5, height: float = 5.5, margins: tuple[float, float, float, float] | None = None
) -> Iterator[Figure]:
    """A new figure of this size in inches. Fixed `margins` (left, bottom, right, top) halve the time to draw it."""
    with rc_context(_STYLE):
        figure = Figure(figsize=(width, height), layout=None if margins else "constrained")
        if margins:
            left, bottom, right, top = margins
            figure.subplots_adjust(left / width, bottom / height, 1 - right / width, 1 - top / height)
        yield figure


def short(text: str, limit: int) -> str:
    """A label of one line that fits a fixed margin."""
    line = " ".join(text.split())
    return line if len(line) <= limit else f"{line[: limit - 1]}…"


def as_png(figure: Figure) -> bytes:
    return _saved(figure, format="png", dpi=130)


def as_svg(figure: Figure) -> bytes:
    """Its text stays text, so that it can be edited for a paper."""
    return _NOT_IN_XML.sub(b" ", _saved(figure, format="svg", metadata={"Date": None, "Creator": None, "Type": None}))


def _saved(figure: Figure, **options: Any) -> bytes:
    image = io.BytesIO()
    with rc_context(_STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from")
        figure.savefig(image, **options)
    return image.getvalue()
