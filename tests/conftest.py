"""Fixtures and hooks for the whole test suite."""

import os
import shutil
from pathlib import Path
from urllib.parse import urlsplit

import pytest
from hypothesis import settings

from ganeum.i18n import use_language

SHARED_DATA_DIRECTORY = Path(__file__).resolve().parents[2] / "shared" / "data"
LOOPBACK_HOSTS = ("127.0.0.1", "localhost")
CHROMIUM_ARGUMENTS = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost",
]

settings.register_profile("quick", derandomize=True, deadline=None, max_examples=50, database=None)
settings.load_profile("quick")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    """Under CI=true, fail a skipped test or module, because a skip hides a missing prerequisite."""
    report = yield
    if os.environ.get("CI") == "true" and report.skipped and not hasattr(report, "wasxfail"):
        _path, _line_number, reason = report.longrepr
        report.outcome = "failed"
        report.longrepr = f"CI=true does not allow skipping. {reason}"
    return report


pytest_make_collect_report = pytest_runtest_makereport


@pytest.fixture(scope="session")
def shared_data():
    """The directory of real public tables, which is not part of the repository."""
    if not SHARED_DATA_DIRECTORY.is_dir():
        pytest.skip(f"{SHARED_DATA_DIRECTORY} does not exist")
    return SHARED_DATA_DIRECTORY


@pytest.fixture(scope="session", autouse=True)
def english_messages():
    """Select English in this process and its subprocesses, whatever the machine's locale."""
    with use_language("en"), pytest.MonkeyPatch.context() as patch:
        patch.setenv("LANGUAGE", "en")
        yield


@pytest.fixture(scope="module")
def browser():
    """Chromium. Module-scoped, because Playwright holds the thread's event loop while it runs."""
    executable_path = shutil.which("chromium")
    if executable_path is None:
        pytest.skip("chromium is not on PATH")
    from playwright.sync_api import expect, sync_playwright

    expect.set_options(timeout=60_000)  # Allow for a heavily loaded machine.
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=executable_path, args=CHROMIUM_ARGUMENTS)


@pytest.fixture
def open_page(browser):
    """Open a page in a new browser context. A script error or external request fails the test."""
    contexts, errors = [], []

    def record_external_request(request):
        url = urlsplit(request.url)
        if url.scheme not in ("file", "data", "blob") and url.hostname not in LOOPBACK_HOSTS:
            errors.append(f"external request for {request.url}")

    def record_policy_violation(message):
        if "Content Security Policy" in message.text:
            errors.append(message.text)

    def create_page(**context_options):
        context = browser.new_context(**context_options)
        contexts.append(context)
        context.on("request", record_external_request)
        context.on("console", record_policy_violation)
        context.on("weberror", lambda web_error: errors.append(str(web_error.error)))
        return context.new_page()

    yield create_page
    for context in contexts:
        context.close()
    assert not errors


@pytest.fixture
def page(open_page):
    return open_page()
