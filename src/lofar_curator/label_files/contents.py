"""What a label file says, whatever its format."""

from collections import defaultdict
from collections.abc import Hashable, Iterable
from dataclasses import dataclass, field
from datetime import UTC, datetime

from lofar_curator.errors import InvalidError
from lofar_curator.model.labels import Label, Opinion, State, Statement
from lofar_curator.model.names import parse_adder_plot
from lofar_curator.model.records import Hint

_LONG_AGO = datetime.min.replace(tzinfo=UTC)


@dataclass(frozen=True)
class Subject:
    """A sample's name as the file has it. `on_plot`: it was taken from an Adder plot, so it may be swapped."""

    name: str
    on_plot: bool = False

    @classmethod
    def parse(cls, text: str) -> "Subject":
        plot = parse_adder_plot(text)
        return cls(plot[0].sample(plot[1]), True) if plot else cls(text.strip())


@dataclass(frozen=True)
class Vote:
    """One annotation. Within a `task`, an annotator's newest stands for them.

    `pre_ticked` are the classes that were already ticked when the task was shown.
    """

    subject: Subject
    task: Hashable
    opinion: Opinion
    pre_ticked: frozenset[str] = frozenset()


@dataclass
class Contents:
    """`unreadable` has a line for each row that had to be left out. `is_ours`: we exported it."""

    format: str
    votes: list[Vote] = field(default_factory=list)
    hints: list[Hint] = field(default_factory=list)
    unreadable: list[str] = field(default_factory=list)
    is_ours: bool = False


def settle(votes: Iterable[Vote]) -> Statement:
    """One sample's label: what everyone says, or else disputed."""
    by_voice: dict[Hashable, list[Opinion]] = defaultdict(list)
    for vote in votes:
        by_voice[vote.task, vote.opinion.annotator].append(vote.opinion)
    opinions = sorted((max(each, key=_time) for each in by_voice.values()), key=_time)
    newest = opinions[-1]
    agreed = len({opinion.label.spelling_aside() for opinion in opinions}) == 1
    label = newest.label if agreed else Label(State.DISPUTED)
    return Statement(label, newest.annotator or None, newest.at, tuple(opinions) if len(opinions) > 1 else ())


def _time(opinion: Opinion) -> datetime:
    return opinion.at or _LONG_AGO


def parse_time(text: str | None) -> datetime | None:
    """ISO 8601, and UTC unless it says otherwise. Other spellings are ambiguous."""
    if not text:
        return None
    try:
        parsed = datetime.fromisoformat(text.upper())
        parsed = parsed.astimezone(UTC) if parsed.tzinfo else parsed.replace(tzinfo=UTC)
        if 1970 < parsed.year < 9999:
            return parsed
    except (ValueError, OverflowError):
        pass
    raise InvalidError(f"{text!r} is not a time like 2024-03-31T14:05:00Z; correct it or leave it blank")
