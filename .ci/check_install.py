"""Smoke test of an installed ganeum, outside this checkout.

    python3 .ci/check_install.py dist/ganeum-0.1.0-py3-none-any.whl
    python3 .ci/check_install.py git+file:///path/to/the/clone

A new environment with only the declared dependencies runs an evaluation, the app and a lesson.
"""

import json
import os
import re
import subprocess
import sys
import tempfile
import venv
from pathlib import Path
from urllib.request import HTTPCookieProcessor, ProxyHandler, Request, build_opener

SOURCE_DIRECTORY = Path(__file__).resolve().parents[1] / "src"
PRINT_PACKAGE_PATH = "import ganeum, json; print(json.dumps(ganeum.__file__))"


def run_command(*command, cwd):
    """Return the standard output of `command`, which must succeed."""
    return subprocess.check_output(command, cwd=cwd, encoding="utf-8")


def check_package_files(python, directory):
    """Require every tracked file under src/: templates, assets, lessons and translations too."""
    package_path = Path(json.loads(run_command(python, "-c", PRINT_PACKAGE_PATH, cwd=directory)))
    site_directory = package_path.parents[1]
    assert site_directory.is_relative_to(directory), site_directory
    tracked_names = run_command("git", "ls-files", cwd=SOURCE_DIRECTORY).splitlines()
    missing_names = [name for name in tracked_names if not (site_directory / name).is_file()]
    assert tracked_names
    assert not missing_names, missing_names


def check_evaluation(ganeum, directory):
    table_name = "급식 표.csv"
    run_command(ganeum, "example", "cafeteria", "-o", table_name, cwd=directory)
    evaluate = (ganeum, "evaluate", table_name, "--target", "leftovers", "--lang", "ko")
    output_options = ("--save", "model.ganeum", "--report", "report.html", "--json")
    result = json.loads(run_command(*evaluate, *output_options, cwd=directory))
    assert result["beats_baseline"]
    assert "기준선" in (directory / "report.html").read_text("utf-8")
    predictions = run_command(ganeum, "predict", "model.ganeum", table_name, cwd=directory)
    assert len(predictions.splitlines()) == 1 + result["rows"]


def check_app(ganeum, directory):
    serve = (ganeum, "serve", "--port", "0", "--no-browser", "--answers", "answers.sqlite")
    with subprocess.Popen(serve, cwd=directory, stderr=subprocess.PIPE, encoding="utf-8") as server:
        try:
            base_url = re.search(r"http://[\d.:]+", server.stderr.readline())[0]
            opener = build_opener(ProxyHandler({}), HTTPCookieProcessor())

            def fetch_text(path, body=None):
                request = Request(base_url + path, body, {"Content-Type": "application/json"})
                with opener.open(request, timeout=120) as response:
                    return response.read().decode()

            lesson_path = re.search(r'href="(/lessons/[^"]+)"', fetch_text("/lessons"))[1]
            for page_path in ("/", "/dashboard", "/labs/bayes", lesson_path):
                asset_paths = re.findall(r'"(/static/[^"]+)"', fetch_text(page_path))
                assert asset_paths, page_path
                assert all(map(fetch_text, asset_paths))
            assert "event: run" in fetch_text("/dashboard", b"{}")
        finally:
            server.kill()


def main(requirement):
    with tempfile.TemporaryDirectory(prefix="ganeum 설치 ") as directory_name:
        directory = Path(directory_name).resolve()
        venv.create(directory / "env")
        script_directory = directory / "env" / ("Scripts" if os.name == "nt" else "bin")
        python, ganeum = script_directory / "python", script_directory / "ganeum"
        install = (sys.executable, "-m", "pip", "--python", python, "install", "--quiet")
        run_command(*install, "--no-compile", "--disable-pip-version-check", requirement, cwd=".")
        check_package_files(python, directory)
        check_evaluation(ganeum, directory)
        check_app(ganeum, directory)
    print(f"{requirement} installs and runs.")


if __name__ == "__main__":
    main(*sys.argv[1:])
