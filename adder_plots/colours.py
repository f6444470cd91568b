"""Levels as colours: Adder's `hot`, and a blue that it lacks for what is missing."""

import numpy as np
from PIL import Image

from lofar_curator.adder_plots.views import Levels

MISSING_COLOUR = (58, 150, 221)

_STOPS = (0, 0.365079, 0.746032, 1)
_HOT = [
    np.interp(np.linspace(0, 1, 255), _STOPS, ramp)
    for ramp in ((11, 255, 255, 255), (0, 0, 255, 255), (0, 0, 0, 255))
]
PALETTE = np.vstack([MISSING_COLOUR, np.transpose(_HOT).round()]).astype(np.uint8)


def coloured(levels: Levels) -> Image.Image:
    picture = Image.fromarray(np.ascontiguousarray(levels))
    picture.putpalette(PALETTE.tobytes())
    return picture
