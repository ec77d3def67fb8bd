"""How often, and how much at once, one user or address may ask."""

import math
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager

from limits import RateLimitItem, RateLimitItemPerHour, RateLimitItemPerMinute
from limits.storage import MemoryStorage
from limits.strategies import FixedWindowRateLimiter

from prepline.errors import plural
from prepline.server.access import Refusal
from prepline.server.limits import Limits

TOO_MANY = 429


class Rates:
    def __init__(self, limits: Limits) -> None:
        self._limiter = FixedWindowRateLimiter(MemoryStorage())
        self._most_at_once = limits.requests_at_once
        self._under_way: Counter[str] = Counter()
        self._requests = RateLimitItemPerMinute(limits.requests_per_minute)
        self._guesses = RateLimitItemPerMinute(limits.sign_in_attempts, 15)
        # Looser, so that one stranger cannot shut a user out, nor one user their whole office.
        self._guesses_at_a_name = RateLimitItemPerHour(limits.sign_in_attempts * 10)
        self._guesses_from_an_address = RateLimitItemPerMinute(limits.sign_in_attempts * 6)

    def request(self, asker: str) -> None:
        most = self._requests.amount
        self._hit(self._requests, f"The limit is {most:,} requests a minute.", "request", asker)

    @contextmanager
    def under_way(self, asker: str) -> Iterator[None]:
        """Only for the server's event loop, which is why it needs no lock."""
        if self._under_way[asker] >= self._most_at_once:
            raise Refusal(
                f"The limit is {self._most_at_once} requests at once. Wait for some to end, or "
                "close some tabs.",
                TOO_MANY,
                {"Retry-After": "1"},
            )
        self._under_way[asker] += 1
        try:
            yield
        finally:
            self._under_way -= Counter([asker])

    @contextmanager
    def guess(self, name: str, address: str) -> Iterator[None]:
        """Wraps a check of a password. It counts at the start, so that parallel ones count too."""
        said, name = "There have been too many attempts to sign in.", name.lower()
        self._hit(self._guesses_from_an_address, said, "address", address)
        self._hit(self._guesses, said, "pair", name, address)
        self._hit(self._guesses_at_a_name, said, "name", name)
        yield
        self.forgive(name, address)

    def forgive(self, name: str, address: str) -> None:
        self._limiter.clear(self._guesses, "pair", name.lower(), address)
        self._limiter.clear(self._guesses_at_a_name, "name", name.lower())

    def _hit(self, limit: RateLimitItem, said: str, *key: str) -> None:
        if self._limiter.hit(limit, *key):
            return
        ends = self._limiter.get_window_stats(limit, *key).reset_time
        seconds = max(math.ceil(ends - time.time()), 1)
        minutes = math.ceil(seconds / 60)
        wait = plural(minutes, "minute") if minutes > 1 else plural(seconds, "second")
        raise Refusal(f"{said} Try again in {wait}.", TOO_MANY, {"Retry-After": str(seconds)})
