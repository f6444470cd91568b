"""Writing a workspace's labels to a file that imports back unchanged."""

import os
from pathlib import Path

from lofar_curator.catalogue import labels, samples
from lofar_curator.errors import ConflictError, InputError, InvalidError
from lofar_curator.files import placing
from lofar_curator.label_files import label_studio_tasks, plain
from lofar_curator.label_files.importing import import_labels
from lofar_curator.model.filters import EVERYTHING, SampleFilter
from lofar_curator.workspace import Workspace


def export_labels(
    workspace: Workspace,
    file: str | os.PathLike[str],
    where: SampleFilter = EVERYTHING,
    *,
    overwrite: bool = False,
) -> int:
    """Write `.csv` as the plain table, or `.json` for Label Studio. Returns the number of samples."""
    path = Path(file).expanduser()
    suffix = path.suffix.lower()
    if suffix not in (".csv", ".json"):
        raise InvalidError(f"{path} must end in .csv (the plain table) or .json (for Label Studio)")
    if path.exists() and not overwrite and not _is_spent_export(workspace, path):
        raise ConflictError(
            f"{path} exists and may hold labels that are not here; import it, or pass --overwrite"
        )
    with workspace.catalogue.read() as transaction:
        found = samples.find(transaction, where)
        statements = labels.statements(transaction, (each.id for each in found)) if suffix == ".json" else {}
    with placing(path) as temporary, temporary.open("w", encoding="utf-8", newline="") as output:
        if suffix == ".csv":
            plain.write(output, found)
        else:
            label_studio_tasks.write(output, found, statements)
    return len(found)


def _is_spent_export(workspace: Workspace, path: Path) -> bool:
    """Whether the file is an earlier export, with nothing filled in that the workspace lacks."""
    try:
        with path.open(encoding="utf-8", errors="replace") as existing:
            ours = existing.read(100).startswith((plain.HEADER, label_studio_tasks.EXPORT_START))
        return (
            ours
            and (report := import_labels(workspace, path, dry_run=True)).complete
            and not report.labels.writes
        )
    except (InputError, OSError):
        return False
