"""Finding what might be an input among the paths that the user gave."""

import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from lofar_curator.errors import InputError
from lofar_curator.workspace import SETTINGS_FILE

_HDF5_SIGNATURE = b"\x89HDF\r\n\x1a\n"
_TELLING_ENDINGS = (".ms", "_extract.h5")


@dataclass(frozen=True)
class Candidate:
    """`expected`: the user named it, or its name promises an input, so failing to know it is an error."""

    path: Path
    stamp: str
    expected: bool


def discover(paths: Iterable[Path]) -> Iterator[Candidate | InputError]:
    """Folders are searched, links are followed, and nothing is yielded twice."""
    yielded: set[Path] = set()
    for path in paths:
        found = list(_visit(path.expanduser(), set(), named=True))
        for each in found or [
            InputError(path, "the folder holds no Measurement Set or HDF5 file; unpack any archives first")
        ]:
            if each.path not in yielded:
                yielded.add(each.path)
                yield each


def stamp(path: Path) -> str:
    """Changes when a file or table does. Merely reading a table can touch its lock, so that is left out."""
    files = (
        [entry for entry in path.iterdir() if entry.is_file() and entry.name != "table.lock"]
        if path.is_dir()
        else [path]
    )
    stats = [file.stat() for file in files]
    return f"{sum(each.st_size for each in stats)}:{max((each.st_mtime_ns for each in stats), default=0)}"


def _visit(path: Path, seen: set[Path], *, named: bool) -> Iterator[Candidate | InputError]:
    real = Path(os.path.realpath(path))
    if real in seen:
        return
    seen.add(real)
    expected = named or path.name.lower().endswith(_TELLING_ENDINGS)
    try:
        if _is_input(real) or (expected and not real.is_dir()):
            str(real).encode()
            yield Candidate(real, stamp(real), expected)
        elif real.is_dir() and (named or not (real / SETTINGS_FILE).exists()):
            inside = [
                found
                for child in sorted(real.iterdir())
                if child.name[0] != "."
                for found in _visit(child, seen, named=False)
            ]
            yield from inside
            if not inside and path.name.lower().endswith(".ms"):
                yield InputError(path, "it is named like a Measurement Set, but holds no table")
    except UnicodeEncodeError:
        yield InputError(Path(ascii(str(path))), "its path is not UTF-8; rename it")
    except OSError as error:
        yield InputError(path, (error.strerror or str(error)).lower())


def _is_input(path: Path) -> bool:
    if path.is_dir():
        return (path / "table.dat").exists() or (path / "DATA_DESCRIPTION").is_dir()
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return file.read(len(_HDF5_SIGNATURE)) == _HDF5_SIGNATURE
