"""The one set of sample filters, shared by the command line, the app, recipes and Python."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date

from lofar_curator.errors import InvalidError
from lofar_curator.model.labels import STATE_WORDS, State

LIST_FIELDS = ("samples", "states", "classes", "observations", "sheets", "stations", "bands", "annotators")


@dataclass(frozen=True)
class SampleFilter:
    """A sample matches if it meets every field that is set, and any one value within a field.

    Letter case is ignored. `stations` also takes core, remote, international, and patterns like `CS00*`.
    """

    samples: Sequence[str] = ()
    states: Sequence[str] = ()
    classes: Sequence[str] = ()
    observations: Sequence[str] = ()
    sheets: Sequence[str] = ()
    stations: Sequence[str] = ()
    bands: Sequence[str] = ()
    annotators: Sequence[str] = ()
    since: date | None = None
    until: date | None = None
    excluded: bool | None = None
    rechecked: bool | None = None

    def __post_init__(self) -> None:
        for name in LIST_FIELDS:
            values = getattr(self, name)
            object.__setattr__(self, name, (values,) if isinstance(values, str) else tuple(values or ()))
        for name in ("since", "until"):
            object.__setattr__(self, name, _day(getattr(self, name)))
        for state in self.states:
            if state.lower() not in STATE_WORDS:
                raise InvalidError(f"{state!r} is not a state; the states are {', '.join(State)}")
        object.__setattr__(self, "states", tuple(STATE_WORDS[state.lower()].value for state in self.states))


def _day(value: date | str | None) -> date | None:
    try:
        return date.fromisoformat(value) if isinstance(value, str) else value
    except ValueError:
        raise InvalidError(f"{value!r} is not a day like 2020-06-23") from None


EVERYTHING = SampleFilter()
