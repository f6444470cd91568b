"""Enumerations of words that a user picks from."""

from enum import StrEnum
from typing import Self

from lofar_curator.errors import InvalidError


class Choice(StrEnum):
    @classmethod
    def parse(cls, word: str) -> Self:
        try:
            return cls(word.lower())
        except ValueError:
            raise InvalidError(f"{word!r} is not one of {', '.join(cls)}") from None
