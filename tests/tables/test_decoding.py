"""Valid UTF-8 always wins, and the user's language decides among the other encodings."""

import random

import pytest

from ganeum.i18n import use_language
from ganeum.tables.readers.decoding import decode_text

WESTERN_WORDS = ["°C", "élevé", "Grün", "µg", "naïve", "£5", "São", "l’an", "m²"]
KOREAN_WORDS = ["나이", "서울", "평균기온(℃)", "남", "합격", "챕터"]


def generate_texts(words):
    rng = random.Random(0)
    return [",".join(rng.sample(words, rng.randint(1, 3))) + "\n1,2\n" for _index in range(30)]


@pytest.mark.parametrize("language", ["en", "ko"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be"])
def test_unicode_is_decoded_in_every_language(language, encoding):
    with use_language(language):
        for text in generate_texts([*WESTERN_WORDS, *KOREAN_WORDS, "Ű", "μ"]):
            assert decode_text(text.encode(encoding)) == text


@pytest.mark.parametrize(
    ("language", "encoding", "words"),
    [
        ("en", "cp1252", WESTERN_WORDS),
        ("en", "cp949", ["나이", "서울", "평균기온(℃)", "남", "합격"]),
        ("ko", "cp949", ["나이", "똠얌꿍", "캜", "남", "샾"]),
        ("ko", "cp1252", ["élevé", "café", "m²", "£5"]),
    ],
)
def test_legacy_encodings(language, encoding, words):
    with use_language(language):
        for text in generate_texts(words):
            assert decode_text(text.encode(encoding)) == text


@pytest.mark.parametrize("sample_bytes", [20, 1_000])
def test_korean_text_with_a_rare_syllable_in_english(monkeypatch, sample_bytes):
    monkeypatch.setattr("ganeum.tables.readers.decoding.SAMPLE_BYTES", sample_bytes)
    text = "메뉴,가격\n김밥,3\n비빔밥,8\n된장찌개,7\n똠얌꿍,9\n"
    with use_language("en"):
        assert decode_text(text.encode("cp949")) == text


@pytest.mark.parametrize("name", ["x^2", "(µ/ý"])
@pytest.mark.parametrize("separator", [",", "^"])
def test_text_that_starts_like_a_compressed_stream(read_content, name, separator):
    quoted_name = name.replace("^2", "") if separator == "^" else name
    text = f"{quoted_name},y\n1,2\n4,3\n".replace(",", separator)
    assert read_content(text, separator=separator).column_names == (quoted_name, "y")
