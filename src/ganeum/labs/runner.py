"""Running a lab by name, for Python, the command line, the app and lessons."""

import copy
from collections.abc import Callable, Iterator, Mapping
from importlib import import_module
from inspect import Parameter, Signature
from typing import Any

from ganeum.i18n import use_language
from ganeum.labs.experiment import LabContext, LabResult, get_last_result
from ganeum.labs.registry import Lab, get_lab
from ganeum.labs.settings import LabSettings
from ganeum.options.general import JOBS, LANGUAGE
from ganeum.options.reading import ReadOptions
from ganeum.options.reproduction import get_source_name
from ganeum.runtime.progress import ProgressListener, ignore_progress

DEFAULT_CONTEXT = LabContext()


def iterate_results(
    name: str, settings: LabSettings, context: LabContext = DEFAULT_CONTEXT
) -> Iterator[LabResult[Any]]:
    """Yield at least one result, each based on more draws or steps than the one before."""
    experiment = get_lab(name).experiments[settings.experiment]
    module = import_module(f"ganeum.labs.{experiment.module}")
    source_name = None if context.table is None else context.source_name
    for result in module.run_experiment(settings, context):
        yield copy.replace(result, source_name=source_name)


def run_lab(
    name: str, values: Mapping[str, object], context: LabContext = DEFAULT_CONTEXT
) -> LabResult[Any]:
    """Return the final result. After Ctrl-C, a resumable lab returns its latest result instead."""
    lab = get_lab(name)
    settings = lab.parse_settings(values, has_table=context.table is not None)
    results = iterate_results(name, settings, context)
    return get_last_result(results, lab.title(), context, is_resumable=lab.is_resumable)


def call_lab(
    name: str,
    /,
    source: object = None,
    *,
    lang: object = None,
    jobs: object = None,
    progress: ProgressListener = ignore_progress,
    **values: object,
) -> LabResult[Any]:
    """Read `source`, if there is one, and run the lab. The keywords are its public options."""
    with use_language(LANGUAGE.parse(lang)):
        context = LabContext(job_count=JOBS.parse(jobs), progress=progress)
        if source is not None:
            from ganeum.tables.reading import read_table

            settings = get_lab(name).parse_settings(values, has_table=True)  # before a long read
            assert isinstance(settings, ReadOptions)
            table = read_table(source, settings)
            context = copy.replace(context, table=table, source_name=get_source_name(source))
        return run_lab(name, values, context)


def build_lab_function(name: str) -> Callable[..., LabResult[Any]]:
    """Return `ganeum.labs.NAME`, with a signature and a docstring generated from its options."""
    lab = get_lab(name)

    def call(source: object = None, **keywords: Any) -> LabResult[Any]:
        return call_lab(name, source, **keywords)

    specs = lab.settings_type.get_specs()
    lines = [f"{spec.name}: {(spec.help or spec.label)()}" for spec in specs.values()]
    call.__name__ = call.__qualname__ = name.replace("-", "_")
    call.__doc__ = "\n".join([lab.description(), "", *lines])
    call.__signature__ = _build_signature(lab)  # type: ignore[attr-defined]
    return call


def _build_signature(lab: Lab) -> Signature:
    specs = [*lab.settings_type.get_specs().values(), LANGUAGE, JOBS]
    defaults = {spec.name: spec.default for spec in specs} | {"progress": ignore_progress}
    keywords = [
        Parameter(name, Parameter.KEYWORD_ONLY, default=default)
        for name, default in defaults.items()
    ]
    source = Parameter("source", Parameter.POSITIONAL_OR_KEYWORD, default=None)
    return Signature([source, *keywords] if lab.accepts_table else keywords)
