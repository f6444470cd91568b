"""Running tasks in other processes, here or on a Dask cluster, so that one crash costs one task."""

import os
import signal
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, Executor, Future, wait
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self, TypeVar

from lofar_curator.errors import CuratorError

Task = TypeVar("Task", bound=Callable[[], Any])

# A worker may hold several hundred MB, and a login node's cores are not all ours.
MOST_WORKERS_BY_DEFAULT = 8
CONNECT_TIMEOUT_SECONDS = 15
_ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")


@dataclass(frozen=True)
class Crash:
    """The outcome of a task that killed its worker."""

    cause: str = "reading it crashed the worker process, so it is probably damaged"


class Workers:
    """`count` local processes, or the cluster at `scheduler`: an address or a scheduler file."""

    def __init__(self, count: int | None = None, scheduler: str | None = None) -> None:
        self._count = count
        self._scheduler = scheduler
        self._cleanup = ExitStack()
        self._executor: Executor | None = None
        self._slots: Callable[[], int] = lambda: 1
        self._crashes: tuple[type[BaseException], ...] = (BrokenExecutor,)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._stop()

    def run(self, tasks: deque[Task]) -> Iterator[tuple[Task, Any]]:
        """Yield each task with its result, or with a `Crash`. The caller may add to `tasks` meanwhile."""
        running: dict[Future[Any], Task] = {}
        while tasks or running:
            self._start()
            # Few tasks are handed out at once, because a crash casts suspicion on all of them.
            for _ in range(min(len(tasks), 2 * self._slots() - len(running))):
                task = tasks.popleft()
                running[self._submit(task)] = task
            done, _ = wait(running, return_when=FIRST_COMPLETED)
            if any(self._crashed(future) for future in done):
                done, _ = wait(running)
                self._stop()
            for future in done:
                task = running.pop(future)
                yield task, self._run_alone(task) if self._crashed(future) else future.result()

    def _submit(self, task: Callable[[], Any]) -> Future[Any]:
        try:
            return self._start().submit(_call, task)
        except BrokenExecutor as error:
            failed: Future[Any] = Future()
            failed.set_exception(error)
            return failed

    def _run_alone(self, task: Callable[[], Any]) -> Any:
        future = self._submit(task)
        if not self._crashed(future):
            return future.result()
        self._stop()
        return Crash()

    def _crashed(self, future: Future[Any]) -> bool:
        return isinstance(future.exception(), self._crashes)

    def _start(self) -> Executor:
        if self._executor is None:
            self._executor = self._connect(self._scheduler) if self._scheduler else self._launch()
        return self._executor

    def _stop(self) -> None:
        self._executor = None
        self._cleanup.close()

    def _launch(self) -> Executor:
        # loky, unlike multiprocessing, neither forks nor runs the user's script again.
        import loky

        count = self._count or min(loky.cpu_count(), MOST_WORKERS_BY_DEFAULT)
        pool = loky.ProcessPoolExecutor(count, initializer=_serve, initargs=(os.getpid(),), env=_ONE_THREAD)
        self._cleanup.callback(pool.shutdown, kill_workers=True)
        self._slots = lambda: count
        executor: Executor = pool
        return executor

    def _connect(self, scheduler: str) -> Executor:
        try:
            from distributed import Client, KilledWorker
        except ImportError as error:
            raise CuratorError("--scheduler needs the cluster extra: pip install '.[cluster]'") from error
        if scheduler.endswith(".json") and not Path(scheduler).is_file():
            raise CuratorError(f"there is no scheduler file {scheduler}")
        where = {"scheduler_file" if Path(scheduler).is_file() else "address": scheduler}
        try:
            client: Any = Client(**where, timeout=CONNECT_TIMEOUT_SECONDS, set_as_default=False)
        except (OSError, ValueError, KeyError) as error:
            raise CuratorError(f"cannot reach the Dask scheduler {scheduler}: {error}") from error
        self._cleanup.callback(client.close)
        self._slots = lambda: max(1, sum(client.nthreads().values()))
        self._crashes = (KilledWorker,)
        executor: Executor = client.get_executor(pure=False)
        return executor


def _call(task: Callable[[], Any]) -> Any:
    return task()


def _serve(parent: int) -> None:
    """Leave Ctrl-C to the parent, and do not outlive it."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.2)
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=watch, daemon=True).start()
