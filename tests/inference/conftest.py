"""A trained model, in memory and saved."""

import pytest
from factories.models import train_model_for_task


@pytest.fixture(scope="session")
def model():
    return train_model_for_task("binary")


@pytest.fixture(scope="session")
def model_path(model, tmp_path_factory):
    path = tmp_path_factory.mktemp("models") / "model.ganeum"
    model.save(path)
    return path
