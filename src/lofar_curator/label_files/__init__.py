"""Labels in and out: the plain table, Label Studio's exports, and the operators' fault log."""

from lofar_curator.label_files.exporting import export_labels
from lofar_curator.label_files.importing import ImportReport, import_labels

__all__ = ["ImportReport", "export_labels", "import_labels"]
