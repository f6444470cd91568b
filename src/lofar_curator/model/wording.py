"""Small pieces of the messages that users read."""

from collections.abc import Iterable
from difflib import get_close_matches


def count(number: int, noun: str, plural: str | None = None) -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def some(names: Iterable[str], most: int = 5) -> str:
    """The first few names, and how many more there are."""
    listed = list(names)
    rest = f" and {len(listed) - most:,} more" if len(listed) > most else ""
    return ", ".join(listed[:most]) + rest


def did_you_mean(name: str, known: Iterable[str]) -> str:
    close = get_close_matches(name[:200], list(known), n=1, cutoff=0.75)
    return f"; did you mean {close[0]}?" if close else ""
