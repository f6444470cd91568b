"""What an ingest did."""

from dataclasses import dataclass, field

from lofar_curator.errors import InputError


@dataclass
class IngestReport:
    """Names of samples; `skipped` counts files that were already in; `problems` are what did not go in."""

    added: list[str] = field(default_factory=list)
    replaced: list[str] = field(default_factory=list)
    unchanged: list[str] = field(default_factory=list)
    skipped: int = 0
    notes: list[str] = field(default_factory=list)
    problems: list[InputError] = field(default_factory=list)
