"""Cooperative time slicing that shares the cores fairly between sessions.

A short job never waits. A long job queues for a time slice whenever it reports progress, and the
next slice goes to the session that has waited longest.
"""

import threading
import time
from dataclasses import dataclass, field

from ganeum.runtime.cancellation import CancellationToken

INITIAL_SLICE_SECONDS = 0.25  # granted without queueing
SLICE_SECONDS = 0.05
MAX_OVERRUN_SECONDS = 1.0  # A job that overruns its slice by this long no longer blocks the queue.


@dataclass(eq=False)
class ScheduledJob:
    session_id: str
    slice_deadline: float = field(default_factory=lambda: time.monotonic() + INITIAL_SLICE_SECONDS)
    cancellation: CancellationToken = field(default_factory=CancellationToken)


class FairScheduler:
    """Grants time slices to at most `slot_count` jobs at a time. It is thread-safe."""

    def __init__(self, slot_count: int) -> None:
        self._slot_count = slot_count
        self._condition = threading.Condition()
        self._active_jobs: set[ScheduledJob] = set()
        self._queue: list[ScheduledJob] = []

    def acquire_slice(self, job: ScheduledJob) -> None:
        """Return at once during the job's slice; otherwise block until its next one."""
        if time.monotonic() < job.slice_deadline:
            return
        with self._condition:
            self._queue.append(job)
            self.release_slice(job)
            while not job.cancellation.is_cancelled and not self._is_runnable(job):
                self._condition.wait(SLICE_SECONDS)
            self._queue.remove(job)
            self._active_jobs.add(job)
            job.slice_deadline = time.monotonic() + SLICE_SECONDS
            self._condition.notify_all()

    def release_slice(self, job: ScheduledJob) -> None:
        with self._condition:
            self._active_jobs.discard(job)
            # All of the session's jobs move to the back, so that more jobs get no more slices.
            self._queue.sort(key=lambda queued: queued.session_id == job.session_id)
            self._condition.notify_all()

    def _is_runnable(self, job: ScheduledJob) -> bool:
        cutoff = time.monotonic() - MAX_OVERRUN_SECONDS
        active_count = sum(active.slice_deadline > cutoff for active in self._active_jobs)
        return active_count < self._slot_count and self._queue[0] is job
