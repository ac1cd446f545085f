"""A real server on a free loopback port, and client helpers, for tests and benchmarks."""

import json
import threading
import time
from contextlib import contextmanager

import httpx

from ganeum.web.server import LOOPBACK_HOST, AppServer, open_listener


@contextmanager
def serve_app(app):
    """Run `app` on a background thread, and yield its base URL."""
    with open_listener(0) as listener:
        server = AppServer(app)
        thread = threading.Thread(target=server.run, args=[[listener]])
        base_url = f"http://{LOOPBACK_HOST}:{listener.getsockname()[1]}"
        thread.start()
        try:
            yield base_url
        finally:
            server.should_exit = True
            thread.join()


def create_client(base_url, **options):
    """Return a client with its own cookies, and so its own session."""
    # The server has no TLS, and loading the certificates is slow.
    return httpx.Client(base_url=base_url, **{"timeout": 120, "verify": False} | options)


def iter_events(response):
    """Yield (name, data) for each server-sent event of an httpx response."""
    name, buffer = None, ""
    for text in response.iter_text():
        *lines, buffer = (buffer + text).split("\n")
        for line in lines:
            if line.startswith("event: "):
                name = line.removeprefix("event: ")
            elif line.startswith("data: "):
                yield name, json.loads(line.removeprefix("data: "))


def run_job(client, path, /, **settings):
    """Post `settings` to a job route, and return the data of the last event of each name."""
    response = client.post(path, json={name: str(value) for name, value in settings.items()})
    return dict(iter_events(response.raise_for_status()))


def upload_file(client, content, name="table.csv"):
    """Upload text or bytes, and return the upload's key."""
    content = content.encode() if isinstance(content, str) else content
    response = client.post("/uploads", params={"name": name}, content=content)
    return response.raise_for_status().json()["key"]


def wait_until(predicate, timeout=60):
    deadline = time.monotonic() + timeout
    while not predicate():
        assert time.monotonic() < deadline, f"the predicate was still false after {timeout} s"
        time.sleep(0.01)
