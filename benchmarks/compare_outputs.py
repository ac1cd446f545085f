"""Record the command line's output on one revision and compare another revision with it.

    python benchmarks/compare_outputs.py record before --source ../released/src
    python benchmarks/compare_outputs.py compare before --only 'lab/*' --text

`compare` checks exit codes, JSON and written files, and exits with 1 if any differ. `--text` adds
the terminal text, standard error and the reports' visible text, which takes twice as long. Exact
equality holds only on one kind of processor with the same libraries; otherwise set `--tolerance`.

`snapshot` rewrites the expected values of tests/compatibility, after an intended change of output.

The cases are in `output_cases.py`. They call only `ganeum.cli.main`, so any revision can run them.
"""

import argparse
import difflib
import hashlib
import io
import json
import math
import os
import re
import shlex
import shutil
import sys
import tempfile
import time
import traceback
import zipfile
from collections.abc import Iterator
from contextlib import chdir, redirect_stderr, redirect_stdout
from dataclasses import dataclass
from fnmatch import fnmatchcase
from html.parser import HTMLParser
from pathlib import Path
from typing import Any
from unittest.mock import patch

from output_cases import CASES, COMMAND_FILES, GENERATED_FILES, Case

REPOSITORY_ROOT = Path(__file__).resolve().parents[1]
SNAPSHOT_DIRECTORY = REPOSITORY_ROOT / "tests" / "compatibility" / "snapshots"
SNAPSHOT_DIGIT_COUNT = 9
SHARED_PREFIXES = ("cases/", "data/")
PARALLEL_COMMANDS = ("evaluate", "train", "predict", "lab")
REPORT_COMMANDS = ("evaluate", "train", "score", "lab")
# Progress lines depend on elapsed time, and the compilation notice on the state of the cache.
TRANSIENT_LINE = re.compile(r": [\d,]+ / [\d,]+$|^Compiling|컴파일")
NUMBER = re.compile(r"[-−+]?\d+(?:[.,]\d+)*(?:e[-−+]?\d+)?")
ABSENT = object()

type Recording = dict[str, Any]


@dataclass(frozen=True)
class CommandResult:
    exit_code: int | str  # The exception's type name, if one was not handled.
    stdout: str
    stderr: str


def run_command(arguments: list[str]) -> CommandResult:
    """Call `ganeum.cli.main` in this process, which must be on its main thread."""
    from ganeum.cli import main

    if arguments[0] in PARALLEL_COMMANDS:
        arguments = [*arguments, "--jobs", "1"]
    stdout, stderr = (
        io.TextIOWrapper(io.BytesIO(), "utf-8", newline="\n", write_through=True) for _ in range(2)
    )
    exit_code: int | str = 0
    with (
        patch.object(sys, "argv", ["ganeum", *arguments]),
        patch.dict(os.environ, LANGUAGE="en", COLUMNS="100"),
        redirect_stdout(stdout),
        redirect_stderr(stderr),
    ):
        try:
            main()
        except SystemExit as error:
            exit_code = error.code or 0
        except Exception as error:
            exit_code = type(error).__name__
            traceback.print_exc()
    # Release 0.1.0 blocks optional imports during `evaluate`; later commands need those modules.
    for name in [name for name, module in sys.modules.copy().items() if module is None]:
        del sys.modules[name]
    output, messages = (stream.buffer.getvalue().decode() for stream in (stdout, stderr))
    lines = (line for line in messages.splitlines() if not TRANSIENT_LINE.search(line))
    return CommandResult(exit_code, output, "\n".join(lines))


class VisibleTextParser(HTMLParser):
    """Collects the text nodes outside scripts and style sheets."""

    def __init__(self) -> None:
        super().__init__()
        self.lines: list[str] = []

    def handle_data(self, data: str) -> None:
        if self.cdata_elem not in ("script", "style") and data.strip():
            self.lines.append(" ".join(data.split()))


def read_visible_text(path: Path) -> list[str]:
    parser = VisibleTextParser()
    parser.feed(path.read_text("utf-8"))
    return parser.lines


def parse_json(text: str | bytes) -> Any:
    """Parse a document, masking the package version so that a release changes no recording."""

    def mask_version(mapping: dict[str, Any]) -> dict[str, Any]:
        keys = (key for key in ("version", "ganeum") if isinstance(mapping.get(key), str))
        return mapping | dict.fromkeys(keys, "<version>")

    return json.loads(text, object_hook=mask_version)


def read_output_file(path: Path) -> Any:
    """Return a text file's lines, or a saved model's JSON and the digests of its arrays."""
    if not path.exists():
        return None
    if path.suffix != ".ganeum":
        return path.read_text("utf-8").splitlines()
    with zipfile.ZipFile(path) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    return {
        name: parse_json(data) if name.endswith(".json") else hashlib.sha256(data).hexdigest()[:16]
        for name, data in members.items()
    }


class SharedFileNotFoundError(FileNotFoundError):
    """A case needs a file that the shared directory lacks."""


def create_inputs(arguments: list[str], shared_directory: Path | None) -> None:
    """Create in the working directory each input that `arguments` names, unless it exists."""
    for name in arguments:
        path = Path(name)
        if path.exists():
            continue
        if name in GENERATED_FILES:
            content = GENERATED_FILES[name]()
            path.write_bytes(content.encode() if isinstance(content, str) else content)
        elif name in COMMAND_FILES:
            command = shlex.split(COMMAND_FILES[name])
            create_inputs([word for word in command if word != name], shared_directory)
            if (result := run_command(command)).exit_code:
                print(f"Could not create {name}: {result.stderr}", file=sys.stderr)
        elif name.startswith(SHARED_PREFIXES):
            if shared_directory is None or not (shared_directory / name).exists():
                raise SharedFileNotFoundError(name)
            path.parent.mkdir(exist_ok=True)
            shutil.copyfile(shared_directory / name, path)


def record_case(
    case: Case,
    working_directory: Path,
    shared_directory: Path | None = None,
    *,
    include_text: bool = False,
) -> Recording:
    """Run `case`. The key "text" holds all that is prose; the other keys are the contract.

    Commands get paths relative to `working_directory`, so that no output contains its name.
    """
    with chdir(working_directory):
        create_inputs(case.arguments, shared_directory)
        result = run_command(case.arguments + ["--json"] * case.has_json)
        recording: Recording = {"exit_code": result.exit_code}
        try:
            recording["json"] = parse_json(result.stdout)
        except json.JSONDecodeError:
            recording["stdout"] = result.stdout.splitlines()
        if result.exit_code not in (0, 2):
            recording["stderr"] = result.stderr.splitlines()[-6:]
        if case.output_files:
            recording["files"] = {name: read_output_file(Path(name)) for name in case.output_files}
        remove_outputs(case)
        if include_text:
            recording["text"] = record_text(case, result)
        return recording


def record_text(case: Case, first_result: CommandResult) -> dict[str, list[str]]:
    text = {}
    for language in ("en", "ko") if case.all_views else ("en",):
        result = first_result
        if case.has_json or language != "en":
            result = run_command([*case.arguments, "--lang", language])
        text[f"stdout-{language}"] = result.stdout.splitlines()
        text[f"stderr-{language}"] = result.stderr.splitlines()
        remove_outputs(case)
        if case.all_views and case.arguments[0] in REPORT_COMMANDS and result.exit_code == 0:
            report_path = Path("report.html")
            result = run_command([*case.arguments, "--lang", language, "--report", "report.html"])
            text[f"report-{language}"] = (
                result.stderr.splitlines() if result.exit_code else read_visible_text(report_path)
            )
            report_path.unlink(missing_ok=True)
    return text


def remove_outputs(case: Case) -> None:
    for name in case.output_files:
        Path(name).unlink(missing_ok=True)


def find_differences(
    expected: Any, actual: Any, tolerance: float = 0.0, path: str = ""
) -> Iterator[str]:
    """Yield "path: expected -> actual" for each difference between two JSON values.

    The order of keys is ignored. Types must match, so 1 differs from 1.0 and from true. Floats may
    differ by `tolerance`, which is relative for magnitudes above 1 and absolute below.
    """
    match expected, actual:
        case dict(), dict():
            for key in expected | actual:
                values = expected.get(key, ABSENT), actual.get(key, ABSENT)
                yield from find_differences(*values, tolerance, f"{path}.{key}" if path else key)
        case list(), list():
            if len(expected) != len(actual):
                yield f"{path}: length {len(expected)} -> {len(actual)}"
            for index, values in enumerate(zip(expected, actual, strict=False)):
                yield from find_differences(*values, tolerance, f"{path}[{index}]")
        case float(), float() if math.isclose(
            expected, actual, rel_tol=tolerance, abs_tol=tolerance
        ):
            pass
        case _ if type(expected) is not type(actual) or expected != actual:
            yield f"{path}: {format_value(expected)} -> {format_value(actual)}"


def format_value(value: Any, max_length: int = 300) -> str:
    text = "(absent)" if value is ABSENT else json.dumps(value, ensure_ascii=False)
    return text if len(text) <= max_length else f"{text[:max_length]}..."


def summarise_differences(differences: list[str], max_line_count: int) -> list[str]:
    """Keep the first difference of each path, where all indices of a list count as one path."""
    by_path: dict[str, list[str]] = {}
    for difference in differences:
        path = re.sub(r"\[\d+\]|arrays/\d+", "[]", difference.partition(": ")[0])
        by_path.setdefault(path, []).append(difference)
    lines = [first + f" (+{len(rest)} similar)" * bool(rest) for first, *rest in by_path.values()]
    if len(lines) > max_line_count:
        lines[max_line_count:] = [f"... and {len(lines) - max_line_count} more paths"]
    return lines


def diff_text(expected: dict[str, list[str]], actual: dict[str, list[str]]) -> Iterator[str]:
    for view in expected | actual:
        before, after = expected.get(view, []), actual.get(view, [])
        yield from difflib.unified_diff(before, after, view, view, n=0, lineterm="")


def round_floats(value: Any) -> Any:
    match value:
        case dict():
            return {key: round_floats(item) for key, item in value.items()}
        case list():
            return [round_floats(item) for item in value]
        case float():
            return float(f"{value:.{SNAPSHOT_DIGIT_COUNT}g}")
    return value


def extract_structure(value: Any) -> Any:
    """Replace numbers, also inside strings, by placeholders, and lists by their distinct items."""
    match value:
        case dict():
            return {key: extract_structure(item) for key, item in value.items()}
        case list():
            items = {json.dumps(extract_structure(item), sort_keys=True) for item in value}
            return [json.loads(item) for item in sorted(items)]
        case str():
            return NUMBER.sub("#", value)
        case int() | float() if not isinstance(value, bool):
            return f"<{type(value).__name__}>"
    return value


def create_snapshot(case: Case, working_directory: Path) -> Recording:
    """Run `case` and keep the part of its recording that is the same on every processor."""
    recording = record_case(case, working_directory)
    if case.snapshot == "structure" and "json" in recording:
        recording["json"] = extract_structure(recording["json"])
    return round_floats(recording)


def get_snapshot_path(case_name: str) -> Path:
    """Return the file that holds the snapshots of all cases with this name's first component."""
    return SNAPSHOT_DIRECTORY / f"{case_name.partition('/')[0]}.json"


def read_snapshots(path: Path) -> dict[str, Recording]:
    return json.loads(path.read_text("utf-8")) if path.exists() else {}


def write_snapshot(case_name: str, snapshot: Recording) -> None:
    """Store one case to a line, and drop the snapshots of cases that no longer have one."""
    path = get_snapshot_path(case_name)
    snapshots = read_snapshots(path) | {case_name: snapshot}
    encode = json.JSONEncoder(ensure_ascii=False, separators=(",", ":")).encode
    lines = [
        f"{encode(name)}:{encode(snapshots[name])}"
        for name, case in CASES.items()
        if case.snapshot and name in snapshots
    ]
    path.parent.mkdir(exist_ok=True)
    path.write_text("{\n" + ",\n".join(lines) + "\n}\n", "utf-8", newline="\n")


def write_snapshots(cases: dict[str, Case], working_directory: Path) -> None:
    for name, case in cases.items():
        if case.snapshot:
            write_snapshot(name, create_snapshot(case, working_directory))


def record_cases(
    cases: dict[str, Case], working_directory: Path, shared_directory: Path, *, include_text: bool
) -> Iterator[tuple[str, Recording]]:
    for name, case in cases.items():
        try:
            recording = record_case(
                case, working_directory, shared_directory, include_text=include_text
            )
        except SharedFileNotFoundError as error:
            print(f"{name}: skipped, {error} is not in {shared_directory}")
        else:
            yield name, recording


def write_recordings(recordings: Iterator[tuple[str, Recording]], directory: Path) -> None:
    start_time = time.process_time()
    for name, recording in recordings:
        path = directory / f"{name}.json"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(json.dumps(recording, ensure_ascii=False, indent=1), "utf-8")
        duration = time.process_time() - start_time
        start_time += duration
        print(f"{name}: exit code {recording['exit_code']}, {duration:.1f} s", flush=True)


def compare_recordings(
    recordings: Iterator[tuple[str, Recording]], options: argparse.Namespace
) -> bool:
    """Print the differences of each case. Return True if cases ran and all were equal."""
    case_count = failure_count = 0
    for name, actual in recordings:
        path = options.directory / f"{name}.json"
        if path.exists():
            expected = json.loads(path.read_text("utf-8"))
            expected_text, actual_text = expected.pop("text"), actual.pop("text", {})
            differences = list(find_differences(expected, actual, options.tolerance))
            lines = summarise_differences(differences, options.max_paths)
            if options.text:
                lines += diff_text(expected_text, actual_text)
        else:
            lines = [f"no recording at {path}"]
        case_count += 1
        if lines:
            failure_count += 1
            print(f"{name}: ganeum {CASES[name].command}", *lines, sep="\n  ", flush=True)
    print(f"{failure_count} of {case_count} cases differ.")
    return case_count > 0 and failure_count == 0


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    actions = parser.add_subparsers(dest="action", required=True)
    record, compare, snapshot = map(actions.add_parser, ("record", "compare", "snapshot"))
    for action in (record, compare, snapshot):
        action.add_argument("--source", type=Path, help="import ganeum from this src directory")
        action.add_argument("--only", action="append", metavar="GLOB", help="repeatable")
    for action in (record, compare):
        action.add_argument("directory", type=Path, help="holds one JSON file for each case")
        action.add_argument(
            "--shared",
            type=Path,
            default=REPOSITORY_ROOT.parent / "shared",
            help="the directory that holds cases/ and data/ (default: ../shared)",
        )
    compare.add_argument("--tolerance", type=float, default=0.0, help="for floats (default: 0)")
    compare.add_argument("--text", action="store_true", help="also compare the text")
    compare.add_argument("--max-paths", type=int, default=12, help="shown for each case")
    options = parser.parse_args()
    if options.source and not (options.source / "ganeum").is_dir():
        parser.error(f"--source {options.source} does not contain the package ganeum")
    options.cases = {
        name: case
        for name, case in CASES.items()
        if any(fnmatchcase(name, pattern) for pattern in options.only or ["*"])
    }
    if not options.cases:
        parser.error(f"--only {options.only} matches no case")
    return options


def main() -> int:
    options = parse_arguments()
    if options.source:
        sys.path.insert(0, str(options.source.resolve()))
    import ganeum

    print(f"Running {Path(ganeum.__file__).parent}", flush=True)
    with tempfile.TemporaryDirectory() as directory_name:
        working_directory = Path(directory_name)
        if options.action == "snapshot":
            write_snapshots(options.cases, working_directory)
            return 0
        include_text = options.action == "record" or options.text
        recordings = record_cases(
            options.cases, working_directory, options.shared.resolve(), include_text=include_text
        )
        if options.action == "record":
            write_recordings(recordings, options.directory)
            return 0
        return 0 if compare_recordings(recordings, options) else 1


if __name__ == "__main__":
    sys.exit(main())
