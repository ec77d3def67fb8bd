"""Long queries take turns, so that they leave room for everyone's first answers."""

import asyncio
import os
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass, field

# A query that has run this long no longer holds up the others. Much sooner, and ordinary queries
# would overlap, slow each other, and so overlap more.
SECONDS_ALONE = 4.0
# Someone who has waited this long has stopped editing, and is waiting for the answer.
SECONDS_OF_PATIENCE = 6.0
SECONDS_OF_GIVING_WAY = 0.2
CORES_FOR_A_QUERY = 4


@dataclass(eq=False)
class _Claim:
    user: str
    made: float = field(default_factory=time.monotonic)
    granted: asyncio.Event = field(default_factory=asyncio.Event)


class Turns:
    """For one event loop. No one waits for their own queries."""

    def __init__(self, users_at_once: int | None = None) -> None:
        self._most = users_at_once or max((os.cpu_count() or 1) // CORES_FOR_A_QUERY, 1)
        self._waiting: list[_Claim] = []
        self._holding: list[_Claim] = []
        self._hurrying = 0
        self._is_calm = asyncio.Event()

    @asynccontextmanager
    async def hurrying(self) -> AsyncIterator[None]:
        """Wraps the work that someone who has just made an edit is waiting for."""
        self._hurrying += 1
        self._is_calm.clear()
        try:
            yield
        finally:
            self._hurrying -= 1
            if not self._hurrying:
                self._is_calm.set()

    async def give_way(self) -> None:
        if self._hurrying:
            with suppress(TimeoutError):
                await asyncio.wait_for(self._is_calm.wait(), SECONDS_OF_GIVING_WAY)

    @asynccontextmanager
    async def taken(self, user: str) -> AsyncIterator[None]:
        claim = _Claim(user)
        is_own_turn = any(other.user == user for other in self._holding)
        if is_own_turn and not self._waiting:
            self._grant(claim)
        else:
            self._waiting.append(claim)
            self._hand_on()
        try:
            await claim.granted.wait()
            await self.give_way()
            yield
        finally:
            self._end(claim)

    def _grant(self, claim: _Claim) -> None:
        self._holding.append(claim)
        claim.granted.set()
        asyncio.get_running_loop().call_later(SECONDS_ALONE, self._end, claim)

    def _end(self, claim: _Claim) -> None:
        for claims in (self._waiting, self._holding):
            if claim in claims:
                claims.remove(claim)
        self._hand_on()

    def _hand_on(self) -> None:
        while self._waiting and len({claim.user for claim in self._holding}) < self._most:
            # Otherwise the newest goes first: an older one would soon be cancelled by an edit.
            is_overdue = time.monotonic() - self._waiting[0].made > SECONDS_OF_PATIENCE
            self._grant(self._waiting.pop(0 if is_overdue else -1))
