"""A real Dask scheduler and two workers on loopback."""

import subprocess
from dataclasses import replace

import pytest
from distributed import Client

from lofar_curator import Workspace
from lofar_curator.demo.extract import write_extract
from lofar_curator.demo.measurement_set import write_subbands
from lofar_curator.ingest import ingest
from lofar_curator.plotting import plot
from tests.support import BIN, run, simulate


@pytest.fixture
def cluster(tmp_path):
    file = tmp_path / "scheduler.json"

    def start(*arguments):
        common = [
            "--scheduler-file",
            file,
            "--host",
            "127.0.0.1",
            "--no-dashboard",
            "--dashboard-address",
            "127.0.0.1:0",
        ]
        return subprocess.Popen([BIN / "dask", *arguments, *common], stderr=subprocess.DEVNULL)

    processes = [
        start("scheduler", "--port", "0"),
        *(start("worker", "--nthreads", "1", "--no-nanny") for _ in range(2)),
    ]
    try:
        with Client(scheduler_file=file, timeout=120) as client:
            client.wait_for_workers(2, timeout=120)
            address = client.scheduler.address
        yield file, address, processes[1]
    finally:
        for process in processes:
            process.kill()
            process.wait()


def test_with_a_worker_killed_midway_the_result_equals_the_local_one(workspace, cluster, tmp_path):
    file, address, victim = cluster
    write_subbands(tmp_path / "in", simulate(1, subbands=12))
    write_extract(tmp_path / "in" / "x.h5", simulate(2))

    def kill_midway(stage, done, total):
        if (stage, done) == ("Reading", 3):
            victim.kill()

    assert ingest(workspace, tmp_path / "in", scheduler=str(file), progress=kill_midway).problems == []
    assert victim.poll() is not None
    run("plot", workspace.path, "--out", tmp_path / "remote", "--scheduler", address)

    with Workspace.create(tmp_path / "local") as local:
        ingest(local, tmp_path / "in")
        here, there = (
            [(each.name, each.array, replace(each.sheet, id=0)) for each in ws.samples()]
            for ws in (local, workspace)
        )
        assert here == there
        assert all(
            path.read_bytes() == (tmp_path / "remote" / path.name).read_bytes()
            for path in plot(local, tmp_path / "plots")
        )


def test_a_missing_scheduler_file_is_named(filled, tmp_path):
    done = run(
        "plot", filled.path, "--out", tmp_path, "--scheduler", tmp_path / "absent.json", succeeds=False
    )
    assert "no scheduler file" in done.stderr
