"""The documentation's examples run, its links resolve, and it names every option."""

import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import click
import pytest

from ganeum.cli.app import build_cli

ROOT = Path(__file__).resolve().parents[2]
PAGES = {page.name: page for page in [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]}
# An example is a `python` block, or one ganeum command in an `sh` block.
MIN_EXAMPLE_COUNTS = {
    "README.md": 6,
    "architecture.md": 1,
    "evaluate.md": 5,
    "files.md": 3,
    "labs.md": 7,
    "models.md": 3,
    "predict.md": 3,
    "quickstart-ko.md": 5,
    "report.md": 2,
    "teaching.md": 2,
    "train.md": 4,
}
PAGES_WITHOUT_EXAMPLES = {"app.md", "install.md", "methods.md", "speed.md"}
SHARED_FLAGS = {"--jobs", "--lang"}  # Most commands have these, and only evaluate.md lists them.
# The pages that may document each command's options, besides README.md.
OPTION_PAGES = {
    "ganeum": ["evaluate.md"],
    "evaluate": ["evaluate.md", "files.md"],
    "score": ["evaluate.md", "files.md"],
    "predict": ["predict.md", "files.md"],
    "explain": ["predict.md"],
    "train": ["train.md", "files.md"],
    "example": ["evaluate.md", "files.md"],
    "serve": ["app.md", "teaching.md"],
    "lab": ["labs.md", "files.md"],
    "lessons": ["teaching.md"],
}
CODE_BLOCK_PATTERN = re.compile(r"^```(python|sh)\n(.*?)^```", re.MULTILINE | re.DOTALL)
COMMAND_PATTERN = re.compile(r"^(?:ganeum|python3 run\.py(?! test| lint)) (.*)", re.MULTILINE)
FLAG_PATTERN = re.compile(r"(?<![\w-])--?[a-z][a-z0-9]*(?:-[a-z0-9]+)*(?![\w-])")


def read_page(name):
    return PAGES[name].read_text("utf-8")


def extract_examples(text):
    """Return ("python", source) and ("sh", ganeum's arguments) pairs, in order."""
    examples = []
    for language, code in CODE_BLOCK_PATTERN.findall(text):
        if language == "python":
            examples.append((language, code))
        else:
            commands = COMMAND_PATTERN.findall(code.replace("\\\n", " "))
            examples += [(language, arguments) for arguments in commands]
    return examples


def iter_commands(command, path=()):
    """Yield (subcommand names, command), including the lazily built command of each lab."""
    yield path, command
    if isinstance(command, click.Group):
        context = click.Context(command)
        for name in command.list_commands(context):
            yield from iter_commands(command.get_command(context, name), (*path, name))


def find_undocumented_flags(command, text):
    """Each option needs its long flag as a whole token, or that flag's negation."""
    documented_flags = set(FLAG_PATTERN.findall(text))
    options = [parameter for parameter in command.params if isinstance(parameter, click.Option)]
    return [
        option.opts[-1]
        for option in options
        if documented_flags.isdisjoint([option.opts[-1], *option.secondary_opts])
    ]


# The command line is built from the `OptionSpec` declarations, so it has every option.
COMMANDS = {" ".join(path) or "ganeum": command for path, command in iter_commands(build_cli())}


def test_every_page_is_listed_with_or_without_examples():
    assert sorted([*MIN_EXAMPLE_COUNTS, *PAGES_WITHOUT_EXAMPLES]) == sorted(PAGES)
    assert min(MIN_EXAMPLE_COUNTS.values()) > 0
    assert [name for name in PAGES_WITHOUT_EXAMPLES if extract_examples(read_page(name))] == []


@pytest.mark.filterwarnings("ignore:.* flagged")
@pytest.mark.parametrize(("page_name", "min_count"), MIN_EXAMPLE_COUNTS.items())
def test_examples_run(page_name, min_count, tmp_path, monkeypatch):
    examples = extract_examples(read_page(page_name))
    assert len(examples) >= min_count
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    shutil.copy(ROOT / "examples" / "cafeteria.csv", tmp_path)
    monkeypatch.chdir(tmp_path)
    namespace = {}
    for language, code in examples:
        if language == "python":
            exec(compile(code, page_name, "exec"), namespace)
        else:
            command = [sys.executable, "-m", "ganeum", *shlex.split(code, comments=True)]
            process = subprocess.run(
                command, capture_output=True, encoding="utf-8", errors="replace"
            )
            assert process.returncode == 0, f"ganeum {code}\n{process.stderr}"


@pytest.mark.parametrize("page_name", PAGES)
def test_relative_links_resolve(page_name):
    broken_links = []
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", read_page(page_name)):
        target = PAGES[page_name].parent / (path or page_name)
        if not target.exists() or (anchor and anchor not in list_anchors(target)):
            broken_links.append((path, anchor))
    assert broken_links == []


def list_anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text("utf-8"), re.MULTILINE)
    return [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]


def test_readme_links_to_every_page():
    readme = read_page("README.md")
    assert [name for name in PAGES if f"(docs/{name})" not in readme] == ["README.md"]


@pytest.mark.parametrize("command_name", COMMANDS)
def test_every_option_is_documented(command_name):
    page_names = ["README.md", *OPTION_PAGES[command_name.split()[0]]]
    text = "\n".join(map(read_page, page_names))
    undocumented_flags = set(find_undocumented_flags(COMMANDS[command_name], text))
    assert undocumented_flags <= (set() if "evaluate.md" in page_names else SHARED_FLAGS)


def test_longer_flag_does_not_document_its_prefix():
    assert "--k" in find_undocumented_flags(COMMANDS["train"], "`--keep` `--k-fold` `--no--k`")
    assert "--k" not in find_undocumented_flags(COMMANDS["train"], "`--k N`")


def test_commands_include_those_of_groups():
    assert {"evaluate", "lab grokking", "lessons check"} <= COMMANDS.keys()
