"""Response times of one server under a class's load: python benchmarks/classroom.py

Forty students on loopback each retrain the dashboard once a second with new settings and submit an
answer every two seconds, while the teacher's page polls. The load is then repeated while one more
student runs as many long jobs as the server allows. Latency is measured from a request's scheduled
time to its last byte, so it includes any backlog. The clients share the server's cores.
"""

import argparse
import json
import random
import re
import subprocess
import sys
import tempfile
import threading
import time
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from http.client import HTTPConnection
from pathlib import Path

import numpy as np
import psutil

LESSON_PATH = "/lessons/1-scoring"
LONG_JOBS = [
    ("/dashboard", {"hidden": "4096", "epochs": "4000"}),
    ("/labs/grokking", {"modulus": "199", "weight_decay": "0", "steps": "1000000"}),
    ("/dashboard/splits", {"hidden": "64", "epochs": "20000"}),
    ("/dashboard/grid", {"hidden": "64", "epochs": "100000"}),
]
STARTUP_PATTERN = r'": (?P<class_code>\w{6})\n.*:(?P<port>\d+)/teacher\?key=(?P<teacher_key>\w+)'


class LoadClient:
    """A client with cookies. It uses http.client, which takes little CPU time from the server."""

    def __init__(self, port, cookies=()):
        self.port, self.cookies = port, dict(cookies)
        self._connection = HTTPConnection("127.0.0.1", port, timeout=120)

    def clone(self):
        """Return a client with the same cookies and its own connection."""
        return LoadClient(self.port, self.cookies)

    def close(self):
        self._connection.close()

    def send_request(self, path, body=None):
        """POST `body` as JSON, or GET if it is None. Return the unread response."""
        cookies = "; ".join(f"{name}={value}" for name, value in self.cookies.items())
        headers = {"content-type": "application/json", "cookie": cookies}
        data = None if body is None else json.dumps(body).encode()
        self._connection.request("GET" if body is None else "POST", path, data, headers)
        response = self._connection.getresponse()
        if response.status != 200:
            raise RuntimeError(f"{path}: {response.status} {response.read()!r}")
        for cookie in response.headers.get_all("set-cookie", ()):
            name, value = cookie.split(";")[0].split("=", 1)
            self.cookies[name] = value
        return response

    def fetch_content(self, path, body=None):
        return self.send_request(path, body).read()


@contextmanager
def run_classroom_server():
    """Yield the server's process, and the match of `STARTUP_PATTERN` in its output."""
    with tempfile.TemporaryDirectory() as directory:
        answers_path = Path(directory, "answers.sqlite")
        command = [sys.executable, "-m", "ganeum", "serve", "--classroom", "--no-browser"]
        command += ["--port", "0", "--lang", "en", "--answers", answers_path]
        with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
            try:
                output = ""
                for line in process.stderr:
                    output += line
                    if answers_path.name in line:
                        break
                yield psutil.Process(process.pid), re.search(STARTUP_PATTERN, output)
            finally:
                process.kill()


def retrain_dashboard(client, rng):
    settings = {
        "hidden": rng.choice([1, 2, 3, 5, 8]),
        "lr": rng.choice([0.05, 0.5, 2]),
        "epochs": rng.choice([150, 300, 400]),
        "split_seed": rng.randrange(10**6),
    }
    body = {name: str(value) for name, value in settings.items()}
    events = client.fetch_content("/dashboard", body)
    if b"event: done" not in events:
        raise RuntimeError(events[-300:])


def submit_answer(client, rng):
    exercise_name, text = rng.choice(
        [
            ("one-unit", str(rng.randint(1, 3))),
            ("one-unit-score", f"{rng.uniform(60, 80):.1f}"),
            ("peeking", f"The test rows chose the epoch, in run {rng.random()}."),
        ]
    )
    client.fetch_content(f"{LESSON_PATH}/{exercise_name}", {"given": text})


def poll_teacher_page(client, _rng):
    client.fetch_content("/teacher/classes/1/live/1-scoring")


def measure_latencies(send, client, interval, duration, rng):
    """Call `send` every `interval` seconds from a random offset. Return latencies in seconds."""
    start, latencies = time.perf_counter() + rng.uniform(0, interval), []
    with closing(client):
        for scheduled_time in np.arange(start, start + duration - 1e-6, interval):
            time.sleep(max(0, scheduled_time - time.perf_counter()))
            send(client, rng)
            latencies.append(time.perf_counter() - scheduled_time)
    return latencies


def run_load(students, teacher, duration, seed):
    """Return the latencies of each kind of request."""
    workloads = [
        *(("Retrain", retrain_dashboard, student, 1) for student in students),
        *(("Hand in an answer", submit_answer, student, 2) for student in students),
        ("Teacher's page", poll_teacher_page, teacher, 1),
    ]
    futures = defaultdict(list)
    with ThreadPoolExecutor(len(workloads)) as pool:
        for index, (name, send, client, interval) in enumerate(workloads):
            rng = random.Random(f"{seed} {name} {index}")
            future = pool.submit(measure_latencies, send, client.clone(), interval, duration, rng)
            futures[name].append(future)
    return {name: np.concatenate([future.result() for future in futures[name]]) for name in futures}


@contextmanager
def run_long_jobs(student):
    """Run `LONG_JOBS` during a `with` block. Raise RuntimeError if one ends before the block."""
    stop_event = threading.Event()

    def stream_job(path, settings):
        with closing(student.clone()) as client, client.send_request(path, settings) as response:
            for line in response:
                if stop_event.is_set():
                    return
                if line.startswith((b"event: error", b"event: done")):
                    raise RuntimeError(f"{path} ended early: {line + response.readline()!r}")

    with ThreadPoolExecutor(len(LONG_JOBS)) as pool:
        futures = [pool.submit(stream_job, *job) for job in LONG_JOBS]
        try:
            yield
        finally:
            stop_event.set()
        for future in futures:
            future.result()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--students", type=int, default=40)
    parser.add_argument("--seconds", type=int, default=20, help="duration of each of the two loads")
    arguments = parser.parse_args()
    with run_classroom_server() as (process, startup):
        port = int(startup["port"])
        teacher, *students = (LoadClient(port) for _index in range(arguments.students + 2))
        teacher.fetch_content("/teacher", {"key": startup["teacher_key"]})
        for index, student in enumerate(students):
            form = {"code": startup["class_code"], "nickname": f"student {index}"}
            student.fetch_content("/join", form)
            retrain_dashboard(student, random.Random(index))  # an untimed warm-up
        long_job_student = students.pop()
        while process.cpu_percent(0.5) > 10:  # A first start still compiles the other recipe.
            pass

        def report_load(title, seed):
            start_cpu_time, start_time = sum(process.cpu_times()[:2]), time.perf_counter()
            latencies_by_name = run_load(students, teacher, arguments.seconds, seed)
            cpu_time = sum(process.cpu_times()[:2]) - start_cpu_time
            core_usage = cpu_time / (time.perf_counter() - start_time)
            for name, latencies in latencies_by_name.items():
                percentiles = np.percentile(1000 * latencies, [50, 95, 100])
                cells = [title, name, str(len(latencies)), *map("{:.0f}".format, percentiles)]
                print(f"| {' | '.join(cells)} | {core_usage:.2f} |", flush=True)

        print("| Class | Request | Count | Median, ms | 95th, ms | Slowest, ms | Server's cores |")
        print("| --- | --- | ---: | ---: | ---: | ---: | ---: |")
        report_load(f"{len(students)} students", seed=1)
        with run_long_jobs(long_job_student):
            report_load(f"and one with {len(LONG_JOBS)} long jobs", seed=2)


if __name__ == "__main__":
    main()
