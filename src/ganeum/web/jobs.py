"""Background jobs. Each runs on its own thread and streams server-sent events to one client.

The client receives `progress` events and the job's own events, then `done` or `error`. Closing the
stream cancels the job.
"""

import asyncio
import json
import logging
import threading
import time
from collections import Counter
from collections.abc import AsyncGenerator, AsyncIterator, Callable
from contextlib import aclosing, suppress
from contextvars import copy_context
from dataclasses import asdict
from typing import Annotated, Any

from fastapi import APIRouter, Depends, Request
from fastapi.sse import EventSourceResponse, ServerSentEvent

from ganeum.i18n import _
from ganeum.i18n.text import replace_surrogates
from ganeum.runtime.cancellation import OperationCancelled
from ganeum.runtime.errors import UserError, describe_memory_error
from ganeum.runtime.progress import ProgressEvent
from ganeum.web.job_scheduler import FairScheduler, ScheduledJob

MAX_JOBS_PER_SESSION, MAX_JOBS = 4, 200  # Further jobs wait until one finishes.
CONTENTION_SECONDS = 30.0  # For this long after another session's job, a new job gets one core.

type JobFunction = Callable[[JobContext], None]


def job_route(router: APIRouter, path: str) -> Callable[[Callable[..., Any]], None]:
    """Register a POST route that runs a job and responds with its events.

    The decorated function is a FastAPI dependency that returns the `JobFunction`. An error that it
    raises becomes an HTTP status, whereas an error in the job becomes an `error` event.
    """

    def register(create_job: Callable[..., Any]) -> None:
        @router.post(path, response_class=EventSourceResponse, name=create_job.__name__)
        async def stream_events(
            request: Request, function: Annotated[JobFunction, Depends(create_job)]
        ) -> AsyncIterator[ServerSentEvent]:
            runner: JobRunner = request.app.state.job_runner
            async with aclosing(runner.run_job(request.state.session_id, function)) as events:
                async for event in events:
                    yield event

    return register


class EventChannel:
    """Carries events from any thread to the event loop, keeping only the latest of each name."""

    def __init__(self) -> None:
        self._loop = asyncio.get_running_loop()
        self._pending: dict[str, ServerSentEvent] = {}
        self._updated = asyncio.Event()
        self._is_closed = False

    def publish(self, name: str, data: object) -> None:
        call_on_loop(self._loop, self._enqueue, name, _build_event(name, data))

    def close(self) -> None:
        """End `iter_events` after the pending events. Call it on the event loop."""
        self._is_closed = True
        self._updated.set()

    async def iter_events(self) -> AsyncGenerator[ServerSentEvent]:
        while self._pending or not self._is_closed:
            if self._pending:
                yield self._pending.pop(next(iter(self._pending)))
            else:
                self._updated.clear()
                await self._updated.wait()

    def _enqueue(self, name: str, event: ServerSentEvent) -> None:
        if not self._is_closed:
            self._pending.pop(name, None)
            self._pending[name] = event
            self._updated.set()


class JobContext:
    """A job's interface to its client and the scheduler. Create it on the job's thread."""

    def __init__(
        self, job: ScheduledJob, scheduler: FairScheduler, channel: EventChannel, core_count: int
    ) -> None:
        self.core_count = core_count  # the value for the `jobs` option
        self._job, self._scheduler, self._channel = job, scheduler, channel
        self._thread_id = threading.get_ident()

    def yield_control(self) -> None:
        """Wait for a time slice. Raise OperationCancelled if the client has disconnected."""
        self._scheduler.acquire_slice(self._job)
        self._job.cancellation.raise_if_cancelled()

    def sleep(self, seconds: float) -> None:
        """Sleep without occupying a scheduler slot."""
        self._scheduler.release_slice(self._job)
        time.sleep(max(seconds, 0))

    def report_progress(self, event: ProgressEvent) -> None:
        """A `ProgressListener`."""
        self._channel.publish("progress", asdict(event))
        # Compilation is reported from whichever thread compiles, and other jobs may depend on it.
        if threading.get_ident() == self._thread_id:
            self.yield_control()

    def send_event(self, name: str, data: object) -> None:
        """Send JSON-compatible `data`. A slow client receives only the latest event of a name."""
        self._channel.publish(name, data)
        self.yield_control()


class JobRunner:
    """Starts and tracks the jobs of one server. Use it only on the event loop."""

    def __init__(self, core_count: int) -> None:
        self.running_counts: Counter[str] = Counter()  # by session ID
        self._core_count = core_count
        self._scheduler = FairScheduler(max(1, core_count - 1))  # One core is left for short jobs.
        self._channels: set[EventChannel] = set()
        self._last_session_id: str | None = None
        self._contention_deadline = 0.0
        self._capacity_changed = asyncio.Event()
        self._is_closed = False

    async def run_job(
        self, session_id: str, function: JobFunction
    ) -> AsyncGenerator[ServerSentEvent]:
        """Yield the job's events. Closing the generator cancels the job."""
        if not self._has_capacity(session_id):
            waiting = ProgressEvent(_("Waiting for other jobs to finish"))
            yield _build_event("progress", asdict(waiting))
        while not self._is_closed and not self._has_capacity(session_id):
            self._capacity_changed.clear()
            await self._capacity_changed.wait()
        if self._is_closed:
            return
        job, channel = ScheduledJob(session_id), EventChannel()
        core_count, loop = self._allocate_cores(session_id), asyncio.get_running_loop()

        def run_on_thread() -> None:
            try:
                job.cancellation.raise_if_cancelled()
                function(JobContext(job, self._scheduler, channel, core_count))
                channel.publish("done", None)
            except OperationCancelled:
                pass
            except Exception as error:
                channel.publish("error", _describe_error(error))
            finally:
                self._scheduler.release_slice(job)
                call_on_loop(loop, self._finish_job, session_id, channel)

        self.running_counts[session_id] += 1
        self._channels.add(channel)
        # The copied context carries the request's language and interface.
        threading.Thread(target=run_on_thread, context=copy_context(), daemon=True).start()
        try:
            async for event in channel.iter_events():
                yield event
        finally:
            job.cancellation.cancel()

    def close(self) -> None:
        """End every event stream, which cancels its job, and start no further jobs."""
        self._is_closed = True
        self._capacity_changed.set()
        for channel in self._channels:
            channel.close()

    def _has_capacity(self, session_id: str) -> bool:
        counts = self.running_counts
        return counts[session_id] < MAX_JOBS_PER_SESSION and counts.total() < MAX_JOBS

    def _allocate_cores(self, session_id: str) -> int:
        if self._last_session_id not in (None, session_id):
            self._contention_deadline = time.monotonic() + CONTENTION_SECONDS
        self._last_session_id = session_id
        return 1 if time.monotonic() < self._contention_deadline else self._core_count

    def _finish_job(self, session_id: str, channel: EventChannel) -> None:
        channel.close()
        self._channels.remove(channel)
        self.running_counts -= Counter([session_id])
        self._capacity_changed.set()


def call_on_loop[*Ts](
    loop: asyncio.AbstractEventLoop, callback: Callable[[*Ts], object], *arguments: *Ts
) -> None:
    """Schedule `callback` from another thread, unless the server has stopped."""
    with suppress(RuntimeError):
        loop.call_soon_threadsafe(callback, *arguments)


def _describe_error(error: Exception) -> str:
    if isinstance(error, UserError):
        return str(error)
    if isinstance(error, MemoryError):
        return describe_memory_error()
    # The exception may contain table data, so only the server's log shows it.
    logging.getLogger(__name__).error("A job failed", exc_info=error)
    return _("ganeum had an internal error. The terminal shows the traceback.")


def _build_event(name: str, data: object) -> ServerSentEvent:
    """Serialise on the calling thread, which keeps large payloads off the event loop."""
    text = json.dumps(data, ensure_ascii=False, allow_nan=False, separators=(",", ":"))
    return ServerSentEvent(event=name, raw_data=replace_surrogates(text))
