"""`OptionSet`, and the Python functions that `accepts_options` builds."""

import inspect
import pickle
from dataclasses import replace

import pytest

from ganeum import UserError
from ganeum.i18n import get_language
from ganeum.options.dataset import TARGET
from ganeum.options.evaluation import CostOptions, EvaluateOptions, PredictOptions, ScoreOptions
from ganeum.options.general import JOBS, SEED
from ganeum.options.option_set import OptionSet, accepts_options
from ganeum.options.spec import use_interface
from ganeum.options.types import Integer


class BaseOptions(OptionSet):
    seed = SEED
    target = TARGET


class DerivedOptions(BaseOptions):
    job_count = JOBS
    seed = replace(SEED, value_type=Integer(0, 9), default=1)


@accepts_options(DerivedOptions)
def echo_arguments(source, options, *, progress=None):
    """Return the arguments and the current language."""
    return source, options, progress, get_language()


def test_values_are_parsed_and_exposed_by_attribute_name():
    options = DerivedOptions(target="y", jobs="2")
    assert (options.target, options.job_count, options.seed) == ("y", 2, 1)
    assert DerivedOptions.job_count is JOBS


def test_specs_are_ordered_required_then_declared_then_inherited():
    assert list(DerivedOptions.get_specs()) == ["target", "jobs", "seed"]
    assert list(BaseOptions.get_specs()) == ["target", "seed"]


def test_a_subclass_can_narrow_a_spec():
    assert BaseOptions(target="y", seed=10).seed == 10
    with pytest.raises(UserError, match="from 0 to 9"):
        DerivedOptions(target="y", seed=10)


def test_an_unknown_option_lists_the_valid_ones():
    message = 'no option "job_count". The options are --target, --jobs, --seed.'
    with use_interface("cli"), pytest.raises(UserError, match=message):
        DerivedOptions(target="y", job_count=2)


def test_replace_validates_and_leaves_the_original_unchanged():
    options = CostOptions(cost_fp=1, cost_fn=2)
    assert options.replace(cost_fn="1/2").to_dict() == {"cost_fp": 1, "cost_fn": 0.5}
    assert options.to_dict() == {"cost_fp": 1, "cost_fn": 2}
    with pytest.raises(UserError, match="both `cost_fp` and `cost_fn`"):
        options.replace(cost_fn=None)


def test_to_dict_returns_a_copy():
    options = DerivedOptions(target="y")
    options.to_dict()["seed"] = 5
    assert options.seed == 1


def test_an_option_cannot_be_assigned():
    with pytest.raises(AttributeError):
        DerivedOptions(target="y").seed = 5


@pytest.mark.parametrize(
    ("values", "message"),
    [({"cost_fp": 1}, "Give both"), ({"split": "rows", "group": "id"}, "excludes `group`")],
)
def test_every_base_class_validates(values, message):
    with pytest.raises(UserError, match=message):
        EvaluateOptions(target="y", **values)


def test_equality_and_hash_depend_on_type_and_parsed_values():
    options = DerivedOptions(target="y", seed="3")
    assert len({options, DerivedOptions(target="y", seed=3), options.replace(seed=4)}) == 2
    assert BaseOptions(target="y", seed=3) != options


@pytest.mark.parametrize(
    "options",
    [
        EvaluateOptions(target="y", models="knn,linear", kinds="zip=text", ignore="id", jobs=-1),
        ScoreOptions(actual="y", predicted="p", threshold="30%", sheet=2),
        PredictOptions(separator="tab"),
    ],
    ids=lambda options: type(options).__name__,
)
def test_options_round_trip_through_a_dict_and_a_pickle(options):
    assert type(options)(**options.to_dict()) == options
    assert pickle.loads(pickle.dumps(options)) == options


def test_a_public_function_has_a_parameter_and_a_docstring_line_for_each_option():
    expected = "(source, target, *, progress=None, jobs=None, seed=1, lang=None)"
    assert str(inspect.signature(echo_arguments)) == expected
    assert "seed: The same seed gives the same result." in echo_arguments.__doc__.splitlines()


def test_a_public_function_parses_options_and_sets_the_language():
    expected = ("a.csv", DerivedOptions(target="y", seed=3), print, "ko")
    assert echo_arguments("a.csv", "y", seed="3", progress=print, lang="ko") == expected
    assert echo_arguments("a.csv", target="y")[3] == "en"
    with pytest.raises(UserError, match='`lang` cannot be "fr"'):
        echo_arguments("a.csv", "y", lang="fr")
    with pytest.raises(TypeError, match="sed"):
        echo_arguments("a.csv", "y", sed=3)
