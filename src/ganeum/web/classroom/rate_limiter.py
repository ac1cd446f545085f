"""`RateLimiter`: a sliding-window limit on failed attempts to guess a code or a key."""

import math
import threading
import time
from collections import deque
from collections.abc import Callable
from typing import NamedTuple

from starlette.exceptions import HTTPException
from starlette.requests import Request

from ganeum.i18n import _

MAX_FAILURES_PER_ADDRESS = 20  # A whole class may share one address behind a NAT router.
MAX_TOTAL_FAILURES = 600  # One client may use many addresses.
WINDOW_SECONDS = 60


class FailedAttempt(NamedTuple):
    timestamp: float  # from `time.monotonic`
    address: str


class RateLimiter:
    def __init__(self) -> None:
        self._failures: deque[FailedAttempt] = deque()  # oldest first
        self._lock = threading.Lock()

    def run_attempt[T](self, request: Request, authenticate: Callable[[], T]) -> T:
        """Return the result of `authenticate`. A falsy result counts as a failure.

        At either limit, raise a 429 error without calling `authenticate`: accepting a correct
        guess would distinguish it from the incorrect ones.
        """
        address = request.client.host if request.client else ""
        with self._lock:
            now = time.monotonic()
            while self._failures and self._failures[0].timestamp <= now - WINDOW_SECONDS:
                self._failures.popleft()
            address_failures = [failure for failure in self._failures if failure.address == address]
            for failures, max_count in (
                (address_failures, MAX_FAILURES_PER_ADDRESS),
                (self._failures, MAX_TOTAL_FAILURES),
            ):
                if len(failures) >= max_count:
                    delay = math.ceil(failures[0].timestamp + WINDOW_SECONDS - now)
                    message = _("Too many failed attempts. Try again in {seconds} s.")
                    headers = {"retry-after": str(delay)}
                    raise HTTPException(429, message.format(seconds=delay), headers)
            if not (result := authenticate()):
                self._failures.append(FailedAttempt(now, address))
            return result
