"""`python -m benchmarks [NAME...]` runs these benchmarks, by default all, and prints Markdown tables.

Their files go under TMPDIR, which needs 25 GB free.
"""

import compileall
import subprocess
import sys
import tempfile
from pathlib import Path

from benchmarks import app, datasets, ingest, scale
from benchmarks.measure import machine
from tests.support import ROOT, SHARED_DATA


def scoring(folder):
    archive = SHARED_DATA / "callisto" / "callisto_srb_3class.tgz"
    subprocess.run(
        [sys.executable, "-m", "benchmarks.scoring", *["--callisto", archive] * archive.exists()], check=True
    )


def scoring_speed(folder):
    for size in ("1800", "14000"):
        subprocess.run(
            [sys.executable, "-m", "benchmarks.scoring_speed", folder / size, "--samples", size], check=True
        )


BENCHMARKS = {
    each.__name__: each
    for each in (
        *(ingest.measurement_sets, ingest.full_observation, ingest.extracts, ingest.road, ingest.plots),
        *(app.app, datasets.builds, datasets.duplicates, scale.scale, scoring, scoring_speed),
    )
}

if unknown := set(sys.argv[1:]) - BENCHMARKS.keys():
    sys.exit(f"there is no benchmark {unknown.pop()}; there are {', '.join(BENCHMARKS)}")
# pip compiles an ordinary install, and has compiled the baselines' libraries, but not an editable one.
for package in ("src", "app", "builder", "adder_plots", "migrations"):
    compileall.compile_dir(ROOT / package, quiet=1)
print(f"Machine: {machine()}, on simulated data.", flush=True)
for name in sys.argv[1:] or BENCHMARKS:
    with tempfile.TemporaryDirectory() as temporary:
        BENCHMARKS[name](Path(temporary))
