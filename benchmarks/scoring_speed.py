"""How long scoring takes, and in how much memory, through the command line as a user runs it.

python -m benchmarks.scoring_speed FOLDER [--samples 14000]
"""

import argparse
import os
import subprocess
import sys
import time
from pathlib import Path

from benchmarks import scoring_peer as peer
from lofar_curator import Workspace
from lofar_curator.demo.simulator import mislabel, simulate_campaign
from lofar_curator.scoring import Detector, Encoder
from lofar_curator.scoring.runs import rerank
from tests.support import fill

STATIONS = 30
TIMED_SAMPLES = 320
PEER_SAMPLES = 64


def build(folder: Path, samples: int, size: int) -> None:
    with Workspace.create(folder, simulated=True) as workspace:
        campaign = simulate_campaign(
            104, -(-samples // STATIONS), stations=STATIONS, times=size, subbands=size
        )
        for seed, observation in enumerate(campaign):
            observation.truth = mislabel(observation.truth, 0.08, seed)
            fill(workspace, [observation], labelled=True)


def timed(title: str, *arguments: object) -> None:
    start = time.perf_counter()
    command = [Path(sys.executable).with_name("lofar-curate"), *map(str, arguments)]
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"{command} failed")
    wall, cpu = time.perf_counter() - start, usage.ru_utime + usage.ru_stime
    print(f"{title}: {wall:.1f} s, {cpu:.1f} CPU-s, {usage.ru_maxrss / 1e6:.2f} GB", flush=True)


def rerank_in_process(workspace: Workspace) -> None:
    """As the app does it, without starting Python."""
    workspace.undo()
    start = time.perf_counter()
    rerank(workspace)
    print(f"Re-rank alone: {time.perf_counter() - start:.1f} s", flush=True)


def per_sample(workspace: Workspace) -> None:
    normal = workspace.samples(states="normal")[:2000]
    new = [workspace.spectrogram(sample) for sample in workspace.samples()[-TIMED_SAMPLES:]]
    encoder = Encoder.load(workspace.models / "encoder-contrastive.safetensors")
    detector = Detector(encoder, map(workspace.spectrogram, normal))
    peer.embed(new[:1])
    for title, work, count in (
        ("A new sample, in a batch", lambda: detector(new), len(new)),
        ("A new sample, alone", lambda: [detector([each]) for each in new], len(new)),
        ("The peer's embedding", lambda: peer.embed(new[:PEER_SAMPLES]), PEER_SAMPLES),
    ):
        wall, cpu = time.perf_counter(), time.process_time()
        work()
        wall, cpu = time.perf_counter() - wall, time.process_time() - cpu
        print(f"{title}: {1e3 * wall / count:.1f} ms, {1e3 * cpu / count:.1f} CPU-ms", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path, help="the workspace to make, or one that an earlier run made")
    parser.add_argument("--samples", type=int, default=14_000)
    parser.add_argument("--size", type=int, default=128, help="time steps and subbands of a sample")
    arguments = parser.parse_args()
    if not arguments.folder.exists():
        build(arguments.folder, arguments.samples, arguments.size)
    timed("First run", "score", arguments.folder, "--retrain")
    with Workspace.open(arguments.folder) as workspace:
        workspace.label(workspace.samples(states="normal")[:50], "unsure")
        timed("Re-rank and list", "suspects", arguments.folder)
        rerank_in_process(workspace)
        per_sample(workspace)


if __name__ == "__main__":
    main()
