"""Every command, screen and API call at 14,000 and 140,000 samples."""

from benchmarks.large import make_large
from benchmarks.measure import cost_of, curate, row, seconds_of, table
from tests.server import Server
from tests.support import BIN

SAMPLE = "L100001_SAP000_CS002HBA0"
SHEET = "L100001_SAP000"


def commands(ws, out):
    table_file, tasks = out / "labels.csv", out / "labels.json"
    yield "samples --format json", curate("samples", ws, "--format", "json")
    yield "samples --observation", curate("samples", ws, "--observation", "L100001")
    yield "labels export, CSV", curate("labels", "export", ws, table_file)
    yield "labels export, JSON", curate("labels", "export", ws, tasks)
    yield "labels set, on all", curate("labels", "set", ws, "unknown", "--band", "HBA")
    yield "labels import, CSV, on all", curate("labels", "import", ws, table_file, "--overwrite")
    yield "labels import, JSON, unchanged", curate("labels", "import", ws, tasks)
    curate("undo", ws)
    yield "undo, on all", curate("undo", ws)
    yield "classes merge", curate("classes", "merge", ws, "unknown", "lightning")
    yield "exclude a station", curate("exclude", ws, "RS106HBA", "--reason", "a test")
    yield "history", curate("history", ws)
    yield "plot, one sample", curate("plot", ws, "--out", out, "--sample", SAMPLE)
    yield "lofar-build-dataset --dry-run", cost_of(BIN / "lofar-build-dataset", ws, "--dry-run")
    yield "check --quick", curate("check", ws, "--quick")
    yield "backup", curate("backup", ws, out / "backup")


def requests(ws):
    pages = [
        "/",
        f"/sheet?name={SHEET}",
        f"/inspector?name={SAMPLE}",
        "/gallery",
        "/recheck",
        "/recheck?name=normal",
        "/classes",
        "/history",
        "/datasets",
    ]
    calls = [
        "samples?state=normal",
        "samples?offset=13000",
        f"sample?name={SAMPLE}",
        f"sheet?name={SHEET}",
        "history",
        "status",
    ]
    writes = {
        "labels": {"samples": [SAMPLE], "labels": ["unsure"]},
        "notes": {"sample": SAMPLE, "text": "a note"},
        "rechecks": {"name": "normal", "confirmed": [SAMPLE]},
        "rechecks/restart": {"name": "normal"},
        "exclusions": {"names": [SAMPLE], "reason": "a test"},
        "classes": {"name": "satellite"},
        "undo": {},
    }
    with Server(ws) as server, server.client() as client:
        client.get("/api/status")
        for path in [*pages, *(f"/api/{call}" for call in calls)]:
            yield (
                f"GET {path.replace(SAMPLE, '...').replace(SHEET, '...')}",
                _milliseconds(client, "GET", path),
            )
        for path, body in writes.items():
            yield f"POST /api/{path}", _milliseconds(client, "POST", f"/api/{path}", json=body)


def _milliseconds(client, *arguments, **options):
    return f"{1e3 * seconds_of(lambda: client.request(*arguments, **options).raise_for_status()):.0f} ms"


def scale(folder):
    columns = []
    for size in (14_000, 140_000):
        ws = make_large(folder / str(size), size)
        columns.append({**dict(requests(ws)), **dict(commands(ws, folder / f"out-{size}"))})
    table("Ten times the size", "Command or request", "14,000 samples", "140,000 samples")
    for name in columns[0]:
        row(f"`{name}`", *(column[name] for column in columns))
