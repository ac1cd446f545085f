from contextlib import ExitStack

import numpy as np
import polars as pl
import pytest
from web.helpers import create_client, serve_app

from ganeum.web.app import create_app


@pytest.fixture(scope="module")
def app():
    return create_app(job_count=2)


@pytest.fixture(scope="module")
def base_url(app):
    with serve_app(app) as base_url:
        yield base_url


@pytest.fixture
def open_client(base_url):
    """A function that opens a client with a new session."""
    with ExitStack() as stack:
        yield lambda **options: stack.enter_context(create_client(base_url, **options))


@pytest.fixture
def client(open_client):
    return open_client()


@pytest.fixture(scope="session")
def patients():
    """Repeated visits, with a label that is random for each patient: only memorising predicts it.

    The columns are patient_id (1), four measurements (2 to 5) and outcome (6).
    """
    generator, patient_count, visit_count = np.random.default_rng(0), 40, 8
    patient_indices = np.repeat(np.arange(patient_count), visit_count)
    measurements = generator.normal(size=(patient_count, 4))[patient_indices]
    measurements += generator.normal(scale=0.05, size=measurements.shape)
    outcomes = generator.permutation(["ill", "well"] * (patient_count // 2))[patient_indices]
    return pl.DataFrame(
        {
            "patient_id": [f"P{index:03}" for index in patient_indices],
            **dict(zip("abcd", measurements.round(3).T, strict=True)),
            "outcome": outcomes,
        }
    )
