"""Fixtures for the tests of text preprocessing."""

import numpy as np
import pytest
from factories.datasets import build_dataset


@pytest.fixture(scope="session")
def messages():
    """400 messages, a quarter of them spam. Each has four neutral words and one indicative word."""
    generator = np.random.default_rng(0)
    y = (np.arange(400) % 4 == 0).astype(int)
    neutral_words = ["오늘", "내일", "점심", "call", "me", "at", "the"]
    label_words = [["엄마가", "lunch"], ["무료로", "prize", "01012345678"]]
    texts = [
        " ".join([*generator.choice(neutral_words, 4), generator.choice(label_words[label])])
        for label in y
    ]
    return build_dataset(y, 2, text=texts)
