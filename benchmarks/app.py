"""Dashboard latency on the cafeteria table, with a warm server and headless Chromium.

    python benchmarks/app.py

Page latency runs from the control's event until the frame with the final result is painted.
Server latency runs from the request until its last byte. It needs `chromium` on PATH.
"""

import re
import shutil
import subprocess
import sys
import time

import httpx
import numpy as np
from playwright.sync_api import sync_playwright

CONTROL_VALUES = {
    "hidden": [1, 2, 5, 8, 3],
    "lr": [0.05, 0.2, 1, 2, 0.5],
    "epochs": [100, 200, 600, 1200, 300],
    "seed": [2, 3, 4, 5, 1],
    "split_seed": [1, 2, 3, 4, 150],
    "scale": ["zscore", "none", "zscore", "none", "minmax"],
}
SWEEP_REPEAT_COUNT = 10
ACTION_INTERVAL_MS = 150  # about a user's pace
CHROMIUM_FLAGS = ["--disable-background-networking", "--disable-component-update"]
# Sets a control's value, or clicks it if the value is null, and returns the latency in ms.
TIME_ACTION_SCRIPT = """async ([selector, value, statusId]) => {
  const [control, status] = [document.querySelector(selector), document.getElementById(statusId)];
  const startTime = performance.now();
  await new Promise((resolve) => {
    const resolveIfFinished = () => status.dataset.state !== "running" && resolve();
    new MutationObserver(resolveIfFinished).observe(status, { attributes: true });
    if (value === null) return control.click();
    control.value = value;
    control.dispatchEvent(new Event("change", { bubbles: true }));
  });
  await new Promise((resolve) => requestAnimationFrame(() => setTimeout(resolve)));
  if (status.dataset.state !== "done") throw new Error(status.textContent);
  return performance.now() - startTime;
}"""


def time_requests(client, path, bodies):
    """Return each request's latency in ms, after one warm-up request."""

    def time_request(body):
        start_time = time.perf_counter()
        if "event: done" not in client.post(path, json=body).text:
            raise RuntimeError(f"POST {path} failed for body {body}")
        return 1000 * (time.perf_counter() - start_time)

    time_request({})
    return [time_request(body) for body in bodies]


def time_actions(page, actions):
    """Return the latency in ms of each [selector, value, status element ID]."""
    latencies = []
    for action in actions:
        page.wait_for_timeout(ACTION_INTERVAL_MS)
        latencies.append(page.evaluate(TIME_ACTION_SCRIPT, action))
    return latencies


def measure_latencies(base_url):
    """Return server and page latencies, each for a changed control, the splits and the grid."""
    changes = [(name, str(value)) for name, values in CONTROL_VALUES.items() for value in values]
    sweep_bodies = [{"seed": str(seed)} for seed in range(SWEEP_REPEAT_COUNT)]
    with httpx.Client(base_url=base_url, timeout=120) as client:
        server_latencies = [
            time_requests(client, "/dashboard", [{name: value} for name, value in changes]),
            time_requests(client, "/dashboard/splits", sweep_bodies),
            time_requests(client, "/dashboard/grid", sweep_bodies),
        ]
    with sync_playwright() as playwright:
        executable = shutil.which("chromium")
        browser = playwright.chromium.launch(executable_path=executable, args=CHROMIUM_FLAGS)
        page = browser.new_page(viewport={"width": 1366, "height": 768})
        page.goto(f"{base_url}dashboard")
        page.wait_for_selector("#status[data-state=done]", state="attached")
        actions = [[f"#set-{name}", value, "status"] for name, value in changes]
        page_latencies = [time_actions(page, actions)]
        for name in ("splits", "grid"):
            page.locator(f"#{name}").evaluate("card => card.scrollIntoView()")
            click = [f"#{name} .sweep-prompt button", None, f"{name}-status"]
            page_latencies.append(time_actions(page, [click] * SWEEP_REPEAT_COUNT))
    return server_latencies, page_latencies


def main():
    command = [sys.executable, "-m", "ganeum", "serve", "--port", "0", "--no-browser"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, encoding="utf-8") as process:
        try:
            base_url = re.search(r"http://[\d.:]+/", process.stderr.readline())[0]
            latencies = measure_latencies(base_url)
        finally:
            process.terminate()
    print("| Action | Server, median | Page, median | Page, 90th percentile | Target |")
    print("| --- | --- | --- | --- | --- |")
    rows = [("A changed control", "100 ms"), ("200 splits", "500 ms"), ("The 5 × 5 grid", "–")]
    for (name, target), server_ms, page_ms in zip(rows, *latencies, strict=True):
        statistics = (np.median(server_ms), np.median(page_ms), np.percentile(page_ms, 90))
        print("|", name, *(f"| {ms:.0f} ms" for ms in statistics), "|", target, "|")


if __name__ == "__main__":
    main()
