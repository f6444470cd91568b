"""The errors that a user can act on. Their messages are shown as they stand, without a traceback."""

from pathlib import Path


class CuratorError(Exception):
    """The base of every error that this package raises on purpose."""


class InvalidError(CuratorError):
    """A request that cannot be carried out as it was put."""


class NotFoundError(CuratorError):
    """A name that the workspace does not know."""


class ConflictError(CuratorError):
    """A write that would replace something which its author has not seen."""


class WorkspaceError(CuratorError):
    """The workspace cannot be opened, read or written."""


class InputError(CuratorError):
    """An input file that cannot be used."""

    def __init__(self, path: Path, cause: str) -> None:
        super().__init__(path, cause)
        self.path = path
        self.cause = cause

    def __str__(self) -> str:
        return f"{self.path}: {self.cause}"
