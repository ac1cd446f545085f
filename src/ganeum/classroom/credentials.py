"""Generating and comparing access codes and cookie tokens."""

import re
import secrets
import unicodedata

# Excludes 0, 1, I and L, which are misread from a projector, and vowels, which could spell words.
CODE_ALPHABET = "23456789BCDFGHJKMNPQRSTVWXZ"
CODE_LENGTH = 6
TEACHER_KEY_LENGTH = 16
TOKEN_PATTERN = re.compile(r"[\w-]{43}", re.ASCII)  # 32 bytes in URL-safe Base64


def generate_code(length: int = CODE_LENGTH) -> str:
    """Return a random class code or return code."""
    return "".join(secrets.choice(CODE_ALPHABET) for _index in range(length))


def generate_teacher_key() -> str:
    return generate_code(TEACHER_KEY_LENGTH)


def generate_token() -> str:
    """Return a random cookie value that matches `TOKEN_PATTERN`."""
    return secrets.token_urlsafe(32)


def is_matching_code(text: str, expected_code: str) -> bool:
    """Compare in constant time, ignoring case, spaces and punctuation in `text`."""
    code = "".join(filter(str.isalnum, unicodedata.normalize("NFKC", text).upper()))
    return secrets.compare_digest(code.encode(), expected_code.encode())
