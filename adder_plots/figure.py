"""Adder's four-panel figure: time across, frequency up, colour map `hot`."""

from pathlib import Path

import matplotlib.dates as dates
import numpy as np
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.cm import ScalarMappable
from matplotlib.colors import Normalize
from matplotlib.figure import Figure
from matplotlib.patches import Patch
from matplotlib.ticker import MaxNLocator
from PIL import Image

from lofar_curator.adder_plots.colours import MISSING_COLOUR, coloured
from lofar_curator.adder_plots.views import to_levels
from lofar_curator.model.spectrogram import MJD_EPOCH, POLARISATION_SLOT, Doubles, Floats, Spectrogram, to_utc
from lofar_curator.model.views import View

DPI = 100
SMALLEST_PANEL = (512, 320)
LEFT, RIGHT, TOP, BOTTOM = 82, 100, 34, 46
HEADER = 52


class AdderFigure:
    """The axes and colour bars of a sheet, drawn once. Each station only adds its pixels and its title.

    A panel has at least one pixel for each time and subband, so nothing brief or narrow is dropped.
    """

    def __init__(self, like: Spectrogram, view: View, limits: Floats, note: str = "") -> None:
        times, frequencies, _ = like.amplitude.shape
        self._width, self._height = max(times, SMALLEST_PANEL[0]), max(frequencies, SMALLEST_PANEL[1])
        cell = (LEFT + self._width + RIGHT, TOP + self._height + BOTTOM)
        self._size = (2 * cell[0], HEADER + 2 * cell[1])
        self._figure = Figure(figsize=(self._size[0] / DPI, self._size[1] / DPI), dpi=DPI)
        self._canvas = FigureCanvasAgg(self._figure)
        self._corners = []
        for index, name in enumerate(like.polarisations):
            row, column = divmod(POLARISATION_SLOT[name], 2)
            self._corners.append((column * cell[0] + LEFT, HEADER + row * cell[1] + TOP))
            self._add_panel(self._corners[-1], name, like, view, limits[:, index])
        start = to_utc(like.times[0])
        details = [f"{start:%Y-%m-%d %H:%M:%S} UTC" if start else "", f"{view} view", note]
        left, top = LEFT / self._size[0], 1 - 24 / self._size[1]
        self._title = self._figure.text(left, top, "", fontsize=14, weight="bold", parse_math=False)
        self._figure.text(left, 1 - 44 / self._size[1], "  ·  ".join(filter(None, details)), parse_math=False)
        swatch = Patch(color=tuple(np.divide(MISSING_COLOUR, 255)), label="missing")
        self._figure.legend(handles=[swatch], loc="upper right", frameon=False)
        self._canvas.draw()
        self._background = self._canvas.copy_from_bbox(self._figure.bbox)

    def save(self, path: Path, title: str, scaled: Floats) -> None:
        """`scaled` is (time, frequency, polarisation) in 0-1."""
        self._canvas.restore_region(self._background)
        self._title.set_text(title)
        self._figure.draw_artist(self._title)
        picture = Image.fromarray(np.asarray(self._canvas.buffer_rgba())).convert("RGB")
        levels = to_levels(scaled)
        for index, corner in enumerate(self._corners):
            panel = coloured(levels[:, ::-1, index].T)
            picture.paste(panel.resize((self._width, self._height), Image.Resampling.NEAREST), corner)
        picture.save(path, "PNG", compress_level=1)

    def _add_axes(self, left: float, top: float, width: float, height: float) -> Axes:
        across, down = self._size
        return self._figure.add_axes(
            (left / across, 1 - (top + height) / down, width / across, height / down)
        )

    def _add_panel(
        self, corner: tuple[int, int], name: str, like: Spectrogram, view: View, limits: Floats
    ) -> None:
        axes = self._add_axes(*corner, self._width, self._height)
        axes.set_title(name, loc="left", fontsize=11)
        for spine in axes.spines.values():
            spine.set_position(("outward", 0.8))  # Clear of the pixels that are pasted in.
        _label_times(axes, like.times)
        _label_frequencies(axes, like.frequencies)
        bar = self._add_axes(corner[0] + self._width + 10, corner[1], 12, self._height)
        colours = ScalarMappable(Normalize(float(limits[0]), float(limits[1])), "hot")
        self._figure.colorbar(colours, cax=bar).set_label(view.quantity, fontsize=8)
        bar.yaxis.get_offset_text().set(fontsize=8, horizontalalignment="left")
        for each in (axes, bar):
            each.tick_params(labelsize=8)


def _label_times(axes: Axes, times: Doubles) -> None:
    if to_utc(times[0]) is None or to_utc(times[-1]) is None:
        axes.set(xlim=(-0.5, len(times) - 0.5), xlabel="Time step")
        return
    half_step = (times[-1] - times[0]) / (len(times) - 1) / 2 if times[-1] > times[0] else 2.0
    ends = np.array([times[0] - half_step, times[-1] + half_step])
    axes.set(xlim=dates.date2num(MJD_EPOCH) + ends / 86_400, xlabel="Time (UTC)")
    axes.xaxis.set_major_locator(dates.AutoDateLocator(tz="UTC", minticks=3, maxticks=8))
    span = ends[1] - ends[0]
    layout = (
        "%H:%M:%S.%f"
        if span < 3
        else "%H:%M:%S"
        if span < 600
        else "%H:%M"
        if span < 86_400
        else "%d %b %H:%M"
    )
    axes.xaxis.set_major_formatter(dates.DateFormatter(layout, tz="UTC"))


def _label_frequencies(axes: Axes, frequencies: Doubles) -> None:
    """Every subband is equally tall, however they are spaced, so ticks go where their frequency falls."""
    axes.set_ylim(-0.5, len(frequencies) - 0.5)
    if not np.isfinite(frequencies).all():
        axes.set_ylabel("Subband")
        return
    axes.set_ylabel("Frequency (MHz)")
    megahertz, rows = frequencies / 1e6, np.arange(len(frequencies))
    if len(frequencies) <= 8:
        axes.set_yticks(rows, [f"{value:.6g}" for value in megahertz])
        return
    ticks: dict[float, str] = {}
    for value in MaxNLocator(8, steps=[1, 2, 5, 10]).tick_values(megahertz[0], megahertz[-1]):
        row = float(np.interp(value, megahertz, rows))
        in_a_gap = np.abs(megahertz - value).min() > 2 * np.median(np.diff(megahertz))
        if (
            megahertz[0] <= value <= megahertz[-1]
            and not in_a_gap
            and row - max(ticks, default=-np.inf) > len(rows) / 25
        ):
            ticks[row] = f"{value:.8g}"
    if len(ticks) < 2:
        ticks = {float(row): f"{megahertz[row]:.6g}" for row in rows[:: len(rows) // 5]}
    axes.set_yticks(list(ticks), list(ticks.values()))
