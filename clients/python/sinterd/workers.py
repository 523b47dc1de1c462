"""Threads that call libsinter while the caller waits.

Python runs signal handlers only between its own instructions, so a thread that is inside the library can neither obey
Ctrl-C nor show progress. The caller does both, and a worker makes the call.
"""

from __future__ import annotations

import contextlib
import itertools
import os
import queue
import threading
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeVar

from . import library
from .errors import Diagnostic, SinterError, warn
from .progress import Progress, choose_progress

Result = TypeVar("Result")

REPORT_SECONDS = 0.1
SPARE_PAGE_SECONDS = 10  # of idleness, after which freed pages go back to the system
HTTP_STATUSES = {library.BAD_OPTION: 400, library.BAD_INPUT: 422, library.TOO_LARGE: 413}


@dataclass(frozen=True)
class Settings:
    threads: int = 0
    memory: int = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    progress: Progress | bool | None = None


class Worker:
    """A context of the library, and its thread. Results are charged to the context, so it is never freed."""

    def __init__(self, settings: Settings) -> None:
        self.settings, self.library = settings, library.load()
        self.context = self.library.sinter_context_create(settings.threads, settings.memory)
        if not self.context:
            raise MemoryError
        self.notes: list[str] = []
        self.is_asleep = True
        self._calls: queue.SimpleQueue[Callable[[], None]] = queue.SimpleQueue()
        threading.Thread(target=self._serve, name="sinterd", daemon=True).start()

    def call(self, function: str, *arguments: object) -> None:
        """On the worker's thread: calls sinter_FUNCTION in its context, and raises what the daemon would."""
        status = getattr(self.library, f"sinter_{function}")(self.context, *arguments)
        diagnostics = self._diagnostics()
        if status == library.OK:
            self.notes += [diagnostic.summary for diagnostic in diagnostics]
            return
        detail = next((one.summary for one in diagnostics if one.severity == "error"), "out of memory")
        if status == library.FILE_ERROR:
            raise OSError(detail)
        listed = [vars(diagnostic) for diagnostic in diagnostics]
        raise SinterError({"status": HTTP_STATUSES.get(status, 500), "detail": detail, "diagnostics": listed})

    def free(self, tensor: int) -> None:
        """On any thread."""
        self.library.sinter_tensor_free(tensor)
        if self.is_asleep:
            self.sleep()

    def sleep(self) -> None:
        self.is_asleep = True
        self.library.sinter_context_trim(self.context)

    def start(self, work: Callable[[], Any]) -> tuple[threading.Lock, list[Any]]:
        """Gives a lock that is released at the end, and a list that then has the result and the error."""
        done = threading.Lock()
        outcome: list[Any] = [None, None]

        def attempt() -> None:
            try:
                outcome[0] = work()
            except BaseException as error:
                outcome[1] = error
            done.release()

        done.acquire()
        self._calls.put(attempt)
        return done, outcome

    def _serve(self) -> None:
        while True:
            try:
                attempt = self._calls.get(timeout=None if self.is_asleep else SPARE_PAGE_SECONDS)
            except queue.Empty:
                self.sleep()
                continue
            self.is_asleep = False
            attempt()
            del attempt  # it refers to the caller's arrays

    def _diagnostics(self) -> list[Diagnostic]:
        listed, found = [], library.SinterDiagnostic()
        for index in itertools.count():
            if self.library.sinter_diagnostic(self.context, index, found) != library.OK:
                break
            texts = found.severity, found.message, found.rendered, found.file
            severity, message, rendered, file = (text.decode(errors="replace") for text in texts)
            place = file or None, found.line or None, found.column or None
            listed.append(Diagnostic(severity, message, rendered, *place))
        return listed


_settings = Settings()
_all: list[Worker] = []
_idle: list[Worker] = []  # with no lock, which a fork could leave held


def _forget_workers() -> None:
    """A child of fork has their contexts, but not their threads."""
    for worker in _all:
        worker.sleep()
    _all.clear()
    _idle.clear()


os.register_at_fork(after_in_child=_forget_workers)


def configure(
    *, threads: int | None = None, memory: int | None = None, progress: Progress | bool | None = None
) -> None:
    """Sets how later calls compute in this process. What is left out returns to its default.

    `threads` is for each call, and all cores by default. `memory` is the bytes that a call may hold together with the
    results of earlier ones, and the machine's memory by default. `progress` is as for a `Client`.
    """
    global _settings
    if (threads is not None and threads < 1) or (memory is not None and memory < 1):
        raise ValueError("threads and memory must be at least 1")
    _settings = Settings(threads or Settings.threads, memory or Settings.memory, progress)


def _take_worker(settings: Settings) -> Worker:
    for worker in _idle[::-1]:
        if (worker.settings.threads, worker.settings.memory) == (settings.threads, settings.memory):
            with contextlib.suppress(ValueError):  # another thread was quicker
                _idle.remove(worker)
                return worker
    _all.append(worker := Worker(settings))
    return worker


def _cancel(worker: Worker) -> None:
    """Waits until the library has let go of the caller's arrays. The worker recovers even if the wait is cut short."""

    def recover() -> None:
        worker.library.sinter_context_cancel(worker.context, False)
        worker.notes.clear()
        _idle.append(worker)

    worker.library.sinter_context_cancel(worker.context, True)
    worker.start(recover)[0].acquire()


def run(work: Callable[[Worker], Result]) -> Result:
    """Has a worker do the work, and gives its remarks as warnings."""
    worker, progress = _take_worker(_settings), choose_progress(_settings.progress)
    try:
        done, outcome = worker.start(lambda: work(worker))
        while not done.acquire(timeout=REPORT_SECONDS):
            if progress:
                progress("running", worker.library.sinter_context_progress(worker.context))
    except BaseException:
        _cancel(worker)
        raise
    else:
        notes, worker.notes = worker.notes, []
        _idle.append(worker)
    finally:
        if progress:
            progress("done", 1.0)
    if outcome[1]:
        raise outcome.pop()
    for note in notes:
        warn(note)
    result: Result = outcome.pop(0)
    return result
