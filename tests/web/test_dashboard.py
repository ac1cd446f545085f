"""The dashboard's jobs, compared with `ganeum.train`."""

import base64
import html
import json
import re
import shlex
import zlib

import numpy as np
import polars as pl
import pytest
from web.helpers import iter_events, run_job, upload_file

import ganeum
from ganeum.runtime.progress import ignore_progress
from ganeum.runtime.serialization import to_json_value
from ganeum.training.replay import replay_run
from ganeum.training.surfaces import compute_surface


def parse_traces(panel_html):
    """Return the traces of the panel's chart by name."""
    figure = json.loads(html.unescape(re.search(r"data-figure='([^']*)'", panel_html)[1]))
    return {trace.get("name"): trace for trace in figure["data"]}


def download_runs(client, events):
    return client.get(re.search(r'href="([^"]+\.csv)"', events["panels"]["runs"])[1])


def train_cafeteria(**options):
    return ganeum.train(ganeum.example("cafeteria"), "leftovers", **options)


@pytest.mark.parametrize(
    ("name", "target", "options"),
    [
        ("cafeteria", "leftovers", {}),
        (
            "cafeteria",
            "leftovers",
            {"hidden": 5, "lr": 2, "epochs": 40, "seed": 4, "split_seed": 7},
        ),
        ("cafeteria", "leftovers", {"scale": "zscore", "test_share": 0.5, "patience": 5}),
        ("cafeteria", "leftovers", {"recipe": "modern", "epochs": 20}),
        ("iris", "species", {"epochs": 20}),
        ("diabetes", "progression", {"epochs": 20}),
    ],
)
def test_scores_match_train(client, name, target, options):
    actual = run_job(client, "/dashboard", data=name, **options)["run"]["figures"]
    assert actual == to_json_value(ganeum.train(ganeum.example(name), target, **options).run)


def test_encoded_values_become_train_options(client):
    events = run_job(client, "/dashboard", shuffle=0, ignore="3,4", positive="other")
    expected = train_cafeteria(split_seed=None, ignore=["preference", "pe_class"], positive="low")
    assert events["run"]["figures"] == to_json_value(expected.run)


def test_example_default_for_true_labels_can_be_unset(client):
    assert "94.4%" in run_job(client, "/dashboard", data="cafeteria-truth")["panels"]["tiles"]
    events = run_job(client, "/dashboard", data="cafeteria-truth", true_labels="")
    assert "--true-labels" not in events["panels"]["facts"]


def test_checks_keep_groups_together_and_the_page_reports_it(client, patients):
    key, options = upload_file(client, patients.write_csv()), {"recipe": "modern", "hidden": 64}
    checked = run_job(client, "/dashboard", data=key, **options)
    assert "patient_id" in checked["panels"]["findings"]
    assert checked["run"]["figures"]["test"]["accuracy"] < 0.75
    unchecked = run_job(client, "/dashboard", data=key, split="rows", **options)
    assert unchecked["run"]["figures"]["test"]["accuracy"] > 0.9
    assert not run_job(client, "/dashboard")["panels"]["findings"]


@pytest.mark.parametrize(
    ("values", "options"),
    [
        ({"split": "rows", "keep": 1}, {"split": "rows", "keep": "patient_id"}),
        ({"group": 1}, {"group": "patient_id"}),
        ({"time": 2}, {"time": "a"}),
    ],
)
def test_check_overrides_match_train_and_are_restored_from_the_url(
    client, patients, values, options
):
    key = upload_file(client, patients.write_csv(), "visits.csv")
    events = run_job(client, "/dashboard", data=key, epochs=5, **values)
    expected = ganeum.train(patients, "outcome", epochs=5, **options)
    assert events["run"]["figures"] == to_json_value(expected.run)
    command = html.unescape(re.search(r"ganeum train [^<]+", events["panels"]["facts"])[0])
    assert shlex.split(command)[2] == "visits.csv"
    assert all(f"--{name} {value}" in command for name, value in options.items())
    page_html = client.get("/dashboard", params={"data": key, **values}).text
    for name, value in values.items():
        control = re.search(rf'id="set-{name}".*?</(select|fieldset)>', page_html, re.DOTALL)[0]
        assert re.findall(r'value="(\w*)" (?:selected|checked)', control) == [str(value)]


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        ({"hidden": 10**9}, "from 1 to 4,096"),
        ({"hidden": 2.5}, "an integer"),
        ({"hidden": "2,3"}, "an integer"),
        ({"lr": "nan"}, '"Learning rate"'),
        ({"epochs": -1}, "from 1 to 100,000"),
        ({"hidden": 4096, "epochs": 100_000}, "limit is 5"),
        ({"scale": "log"}, '"Scaling"'),
        ({"target": 9}, "one of 1, 2, 3, 4, 5."),
        ({"group": 5}, '"Group column"'),
        ({"threshold": 7}, "from 0 to 1"),
        ({"ignore": "1,2,3,4"}, "no column to predict from"),
    ],
)
def test_invalid_values_are_rejected_before_training(client, values, expected):
    with client.stream("POST", "/dashboard", json=values) as response:
        name, message = next(iter_events(response))
    assert name == "error"
    assert expected in message
    assert "--" not in message


@pytest.mark.parametrize(
    "values",
    [
        {"recipe": "modern", "lr": 1e9, "scale": "none"},
        {"hidden": 100, "x": 1, "y": 1},
        {"ignore": "1,2,3"},
        {"data": "xor"},
        {"cost_fp": 0},
    ],
)
def test_diagram_is_rendered_in_edge_cases(client, values):
    diagram = run_job(client, "/dashboard", epochs=3, **values)["panels"]["network"]
    assert "<path" in diagram
    assert not re.search(r'stroke-width="(nan|inf)', diagram)


def test_diagram_shows_each_weight_and_each_unit_output(client):
    diagram = run_job(client, "/dashboard", x=1, y=2)["panels"]["network"]
    result = train_cafeteria()
    weights = np.hstack([result.weights.hidden_weights.T, result.weights.output_weights]).ravel()
    displayed_weights = [float(text) for text in re.findall(r"→ \w+: (\S+)</title>", diagram)]
    assert displayed_weights == pytest.approx(weights, rel=0.01)
    assert diagram.count('class="negative"') == np.count_nonzero(weights < 0)
    png = base64.b64decode(re.search(r"base64,([^\"]+)", diagram)[1])
    expected = compute_surface(result, "temperature", "menu_heat").hidden_outputs[0]
    scanlines = np.frombuffer(zlib.decompress(png[png.index(b"IDAT") + 4 :]), np.uint8)
    pixels = scanlines.reshape(len(expected), -1)[::-1, 1:]
    assert pixels / 255 == pytest.approx(expected, abs=0.005)


def test_previous_run_is_plotted_and_runs_are_recorded(client):
    first = run_job(client, "/dashboard", hidden=1)
    second = run_job(client, "/dashboard", recent_runs="1")
    second_with_new_axis = run_job(client, "/dashboard", recent_runs="2,1", x=3)
    first_traces = parse_traces(first["panels"]["loss"])
    assert "Previous test" not in first_traces
    for events in (second, second_with_new_axis):
        previous_trace = parse_traces(events["panels"]["loss"])["Previous test"]
        assert previous_trace["y"] == first_traces["Test"]["y"]
    runs = pl.read_csv(download_runs(client, second_with_new_axis).content)
    expected_rows = [(1, 1, 49 / 72), (2, 3, 58 / 72)]
    assert runs.select("run", "hidden", "test_accuracy").rows() == expected_rows


def test_exported_column_name_is_not_a_formula(client):
    key = upload_file(client, ganeum.example("cafeteria").rename({"pe_class": "=1+1"}).write_csv())
    events = run_job(client, "/dashboard", data=key, ignore=4, epochs=1)
    assert ",'=1+1," in download_runs(client, events).text


def test_long_run_streams_partial_curves(client):
    with client.stream("POST", "/dashboard", json={"epochs": 100_000, "hidden": 8}) as response:
        panels = next(data for name, data in iter_events(response) if name == "panels")
    assert 0 < parse_traces(panels["loss"])["Training"]["x"][-1] < 100_000


def test_split_sweep_ranks_the_current_run(client):
    sweep = train_cafeteria(split_seed="1..200", twins=0)
    worse_count = sum(run.test.accuracy < 58 / 72 for run in sweep.runs)
    panel_html = run_job(client, "/dashboard/splits")["panels"]["splits"]
    assert f"Of 200 runs, {worse_count} did worse" in panel_html
    assert "done" in run_job(client, "/dashboard/splits", shuffle=0, epochs=1)


def test_split_sweep_is_rejected_for_time_ordered_rows(client):
    error = run_job(client, "/dashboard/splits", time=1, epochs=1)["error"]
    assert "time" in error
    assert "--" not in error


def test_grid_includes_the_current_setting(client):
    cells = run_job(client, "/dashboard/grid", hidden=4, epochs=5)["cells"]
    assert cells["hidden"] == [1, 2, 3, 4, 5, 8]


@pytest.mark.parametrize("options", [{}, {"recipe": "modern"}, {"patience": 3}])
def test_replay_reproduces_the_run(options):
    result = train_cafeteria(epochs=25, **options)
    frames = list(replay_run(result, ignore_progress))
    assert len(frames[0].curves.train) == 1
    for frame in frames:
        assert np.array_equal(frame.curves.test, result.curves.test[: len(frame.curves.test)])
    assert np.array_equal(frames[-1].weights.hidden_weights, result.weights.hidden_weights)
