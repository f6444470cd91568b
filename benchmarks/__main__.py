"""`python -m benchmarks [NAME...]` runs these benchmarks, by default all, and prints Markdown tables.

Their files go under TMPDIR, which needs 25 GB free.
"""

import subprocess
import sys
import tempfile
from pathlib import Path

from benchmarks import app, datasets, ingest, scale
from benchmarks.measure import machine


def scoring(folder):
    subprocess.run([sys.executable, "-m", "benchmarks.scoring"], check=True)


BENCHMARKS = {
    each.__name__: each
    for each in (
        *(ingest.measurement_sets, ingest.full_observation, ingest.extracts, ingest.road, ingest.plots),
        *(app.app, datasets.builds, datasets.duplicates, scale.scale, scoring),
    )
}

if unknown := set(sys.argv[1:]) - BENCHMARKS.keys():
    sys.exit(f"there is no benchmark {unknown.pop()}; there are {', '.join(BENCHMARKS)}")
print(f"Machine: {machine()}. All data are simulated.")
for name in sys.argv[1:] or BENCHMARKS:
    with tempfile.TemporaryDirectory() as temporary:
        BENCHMARKS[name](Path(temporary))
