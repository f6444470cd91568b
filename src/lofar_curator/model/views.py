"""The ways of normalising a spectrogram. `adder_plots.views` computes them."""

from lofar_curator.model.choices import Choice

DEFAULT_CLIP = 1.0
MAX_CLIP = 49


class View(Choice):
    POLYNOMIAL = "polynomial"
    POLYNOMIAL_DIVIDE = "polynomial-divide"
    CLIP = "clip"
    DB = "db"
    RELATIVE = "relative"

    @property
    def quantity(self) -> str:
        """What the colour bar measures."""
        return {
            View.POLYNOMIAL: "amplitude minus cubic fit",
            View.POLYNOMIAL_DIVIDE: "relative change from cubic fit",
            View.CLIP: "log amplitude, scaled to 0-1",
            View.DB: "amplitude (dB)",
            View.RELATIVE: "relative change from other stations",
        }[self]
