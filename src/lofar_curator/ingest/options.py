"""What the user can choose about an ingest."""

import json
import re
from dataclasses import dataclass

from lofar_curator.errors import InvalidError

_UNIT_SECONDS = {"s": 1, "sec": 1, "m": 60, "min": 60, "h": 3600}
LARGEST_SIZE = 4096


@dataclass(frozen=True)
class Options:
    """
    column    the data column of Measurement Sets
    max_size  longer axes are shrunk to this by averaging whole bins
    segment   seconds: cut recordings into windows of this length
    tag       added to the samples' names, to keep them beside others of the same name
    replace   let new data take the place of the old under a known name; labels stay
    """

    column: str = "DATA"
    max_size: int = 512
    segment: float | None = None
    tag: str = ""
    replace: bool = False

    def __post_init__(self) -> None:
        if isinstance(self.segment, str):
            object.__setattr__(self, "segment", parse_duration(self.segment))
        if not 1 <= self.max_size <= LARGEST_SIZE:
            raise InvalidError(f"the maximum size must be from 1 to {LARGEST_SIZE}")
        if self.segment is not None and not 0 < self.segment < 1e9:
            raise InvalidError("a segment must last longer than 0 seconds")
        if not re.fullmatch(r"[A-Za-z0-9.-]{0,30}", self.tag):
            raise InvalidError("a tag has up to 30 letters, digits, dots and hyphens")

    def fingerprint(self) -> str:
        """Equal for runs that make the same samples of the same file."""
        return json.dumps(
            [self.column.upper(), self.max_size, self.segment and float(self.segment), self.tag]
        )

    def tagged(self, part: str) -> str:
        return "_".join(filter(None, [part, self.tag]))


def parse_duration(text: str) -> float:
    """Seconds, from the likes of `600`, `90s`, `10m`, `10min` or `1h30m`."""
    number = r"(\d+(?:\.\d+)?)"
    compact = text.lower().replace(" ", "")
    if re.fullmatch(number, compact):
        return float(compact)
    if not re.fullmatch(rf"({number}(sec|min|s|m|h))+", compact):
        raise InvalidError(f"{text!r} is not a duration; write it like 90s, 10m or 1h30m")
    return sum(
        float(value) * _UNIT_SECONDS[unit] for value, unit in re.findall(rf"{number}([a-z]+)", compact)
    )
