"""Keeps Python from looking for garbage again and again while a plan is made.

A plan is very many small objects that refer to each other and live until it ends. With the usual
threshold, walking them takes as long as the planning.
"""

import gc
import threading
from collections.abc import Iterator
from contextlib import contextmanager

OBJECTS_BETWEEN_COLLECTIONS = 300_000
_lock = threading.Lock()
_users = 0
_usual = 0


@contextmanager
def seldom_collected() -> Iterator[None]:
    global _users, _usual
    with _lock:
        if not _users:
            _usual = gc.get_threshold()[0]
            gc.set_threshold(_usual and max(_usual, OBJECTS_BETWEEN_COLLECTIONS))
        _users += 1
    try:
        yield
    finally:
        with _lock:
            _users -= 1
            if not _users:
                gc.set_threshold(_usual)
