"""How long work reports its progress."""

from collections.abc import Callable

# Called with what is being done, the steps that are finished, and the steps in all.
Progress = Callable[[str, int, int], None]


def silent(stage: str, done: int, total: int) -> None:
    pass
