"""Background jobs, their event streams and the scheduler."""

import threading
import time
from collections import Counter
from contextlib import ExitStack

import pytest
from fastapi import APIRouter
from web.helpers import create_client, iter_events, run_job, serve_app, wait_until

from ganeum.options.general import SEED
from ganeum.runtime.errors import UserError, describe_memory_error
from ganeum.runtime.progress import ProgressEvent
from ganeum.web import job_scheduler, jobs
from ganeum.web.app import create_app
from ganeum.web.job_scheduler import FairScheduler, ScheduledJob


def report_forever(job):
    while True:
        job.report_progress(ProgressEvent("working"))
        time.sleep(0.005)


def raise_error(error):
    raise error


JOB_FUNCTIONS = {
    "endless": report_forever,
    "count": lambda job: [job.send_event("count", number) for number in range(500)],
    "user-error": lambda job: raise_error(UserError("Use fewer rows.")),
    "option-error": lambda job: SEED.parse("x"),
    "memory-error": lambda job: raise_error(MemoryError()),
    "internal-error": lambda job: raise_error(KeyError("a private cell")),
    "surrogate": lambda job: job.send_event("text", "a\udc80\nb"),
}


def create_test_app():
    app, router = create_app(job_count=2), APIRouter()

    @jobs.job_route(router, "/jobs/{name}")
    async def get_job_function(name: str):
        return JOB_FUNCTIONS[name]

    app.include_router(router)
    return app


@pytest.fixture(scope="module")
def app():
    return create_test_app()


@pytest.fixture
def running_counts(app):
    return app.state.job_runner.running_counts


def test_events_arrive_in_order_and_the_last_is_never_dropped(client):
    *count_events, last_event = iter_events(client.post("/jobs/count"))
    numbers = [number for _name, number in count_events]
    assert (numbers, numbers[-1], last_event) == (sorted(numbers), 499, ("done", None))


def test_event_text_may_contain_line_breaks_and_lone_surrogates(client):
    assert run_job(client, "/jobs/surrogate") == {"text": "a?\nb", "done": None}


def test_user_and_memory_errors_are_sent_as_messages(client):
    assert run_job(client, "/jobs/user-error") == {"error": "Use fewer rows."}
    assert run_job(client, "/jobs/memory-error") == {"error": describe_memory_error()}


def test_error_in_a_job_names_the_control_instead_of_the_flag(client):
    assert run_job(client, "/jobs/option-error")["error"].startswith('"Seed" cannot be')


def test_internal_error_is_logged_but_not_sent(client, caplog):
    assert "private" not in run_job(client, "/jobs/internal-error")["error"]
    assert "a private cell" in caplog.text


def test_long_job_blocks_nothing_and_is_cancelled_on_disconnect(
    running_counts, client, open_client
):
    with client.stream("POST", "/jobs/endless"):
        wait_until(lambda: running_counts)
        assert client.get("/").status_code == 200
        assert "done" in run_job(client, "/jobs/count")
        assert "done" in run_job(open_client(), "/jobs/count")
        assert running_counts
    wait_until(lambda: not running_counts)


def test_job_limit_delays_only_the_same_session(running_counts, client, open_client, monkeypatch):
    monkeypatch.setattr(jobs, "MAX_JOBS_PER_SESSION", 1)
    with client.stream("POST", "/jobs/endless") as first_response:
        wait_until(lambda: running_counts)
        with client.stream("POST", "/jobs/count") as second_response:
            events = iter_events(second_response)
            assert "Waiting" in next(events)[1]["stage"]
            assert "done" in run_job(open_client(), "/jobs/count")
            first_response.close()
            assert dict(events)["count"] == 499


def test_shutdown_ends_running_and_waiting_streams(monkeypatch):
    monkeypatch.setattr(jobs, "MAX_JOBS_PER_SESSION", 1)
    with ExitStack() as client_stack:
        with serve_app(create_test_app()) as base_url:
            client = client_stack.enter_context(create_client(base_url))
            streams = []
            for _ in ("running", "waiting"):
                response = client_stack.enter_context(client.stream("POST", "/jobs/endless"))
                streams.append(iter_events(response))
                assert next(streams[-1])[0] == "progress"
        for events in streams:  # httpx raises if the server cut a stream off.
            assert dict(events).keys() <= {"progress"}


@pytest.mark.parametrize("path", ["/dashboard", "/dashboard/splits", "/dashboard/grid"])
def test_training_is_cancelled_on_disconnect(running_counts, client, path, monkeypatch):
    final_events, publish = [], jobs.EventChannel.publish

    def record_event(channel, name, data):
        if name in ("done", "error"):
            final_events.append(name)
        publish(channel, name, data)

    monkeypatch.setattr(jobs.EventChannel, "publish", record_event)
    with client.stream("POST", path, json={"epochs": "50000", "hidden": "16"}) as response:
        assert next(iter_events(response))[0] == "progress"
    wait_until(lambda: not running_counts, timeout=30)
    assert not final_events


def test_session_with_more_jobs_gets_no_more_slices(monkeypatch):
    monkeypatch.setattr(job_scheduler, "SLICE_SECONDS", 0.002)
    scheduler, slice_owners = FairScheduler(slot_count=1), []
    session_ids = ["four jobs"] * 4 + ["one job"]
    barrier = threading.Barrier(len(session_ids))

    def consume_slices(session_id):
        job = ScheduledJob(session_id, slice_deadline=0)
        barrier.wait()
        while len(slice_owners) < 100:
            scheduler.acquire_slice(job)
            slice_owners.append(session_id)
            time.sleep(0.003)
        scheduler.release_slice(job)

    threads = [threading.Thread(target=consume_slices, args=[name]) for name in session_ids]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert Counter(slice_owners)["one job"] >= 40


def test_job_that_overruns_its_slice_does_not_block_the_queue(monkeypatch):
    monkeypatch.setattr(job_scheduler, "MAX_OVERRUN_SECONDS", 0.01)
    scheduler = FairScheduler(slot_count=1)
    overrunning, queued = (ScheduledJob(session_id, slice_deadline=0) for session_id in "ab")
    scheduler.acquire_slice(overrunning)
    scheduler.acquire_slice(queued)
    assert queued.slice_deadline > overrunning.slice_deadline + job_scheduler.SLICE_SECONDS
