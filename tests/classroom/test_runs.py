"""A lesson's runs match `train` and the embedded dashboard."""

import html
import re
from urllib.parse import parse_qsl

import pytest
from web.helpers import run_job

import ganeum
from ganeum.classroom.lesson import DASHBOARD, RunSpec, SourceLocation
from ganeum.classroom.library import load_library
from ganeum.classroom.runs import compute_document
from ganeum.options.spec import use_interface
from ganeum.runtime.errors import UserError


def build_run(**settings):
    return RunSpec(DASHBOARD, tuple(sorted(settings.items())), SourceLocation("t.md", 5))


@pytest.mark.parametrize(
    "settings",
    [
        "data=xor",
        "data=cafeteria-truth shuffle=0 patience=20",
        "data=iris epochs=20 scale=zscore test_share=0.5",
        "data=iris epochs=20 split=rows",
        "epochs=20 keep=pe_class,temperature",
    ],
)
def test_run_matches_the_embedded_dashboard(start_server, tmp_path, settings):
    path = tmp_path / "t.md"
    path.write_text(f"---\nformat: 1\ntitle: T\n---\n::: dashboard {settings}\n:::\n", "utf-8")
    library = load_library(path)
    client = start_server(teacher_key=None, library=library).create_client()
    query = re.search(r'data-url="/dashboard\?([^"]*)"', client.get("/lessons/t").text)[1]
    parameters = dict(parse_qsl(html.unescape(query)))
    assert parameters.get("keep") == ("4,1" if "keep" in settings else None)
    figures = run_job(client, "/dashboard", **parameters)["run"]["figures"]
    (embed,) = library.find_lesson("t").parts
    assert compute_document(embed.run)["runs"][0]["loss"] == figures["loss"]


def test_run_matches_train_for_each_split():
    table, runs_by_split = ganeum.example("iris"), {}
    for split in ("auto", "rows"):
        runs = compute_document(build_run(data="iris", epochs="20", split=split))["runs"]
        assert runs == ganeum.train(table, "species", epochs=20, split=split).to_dict()["runs"]
        runs_by_split[split] = runs
    assert runs_by_split["auto"] != runs_by_split["rows"]  # Iris has a duplicate row.


@pytest.mark.parametrize("interface", ["cli", "web"])
def test_error_spells_the_setting_as_a_lesson_does(interface):
    message = r'^"t\.md", line 5: `test_share` cannot be "2"\.'
    with use_interface(interface), pytest.raises(UserError, match=message):
        compute_document(build_run(test_share="2"))
