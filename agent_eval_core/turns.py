"""Lets threads do their short bursts of file work one after another.

Each system call hands the interpreter to a waiting thread, so bursts that overlap cost a fifth more CPU.
A turn guards nothing: a thread that has waited long enough goes ahead without it.
"""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TypeVar

_T = TypeVar("_T")
_LONGEST_WAIT_SECONDS = 0.02
_turn = threading.Lock()


class _Thread(threading.local):
    takes_turns = False
    has_turn = False


_thread = _Thread()


@contextmanager
def taking_turns() -> Iterator[None]:
    _thread.takes_turns = True
    _take()
    try:
        yield
    finally:
        _thread.takes_turns = False
        _pass_on()


def out_of_turn(wait: Callable[[], _T]) -> _T:
    _pass_on()
    try:
        return wait()
    finally:
        _take()


def _take() -> None:
    _thread.has_turn = _thread.takes_turns and _turn.acquire(timeout=_LONGEST_WAIT_SECONDS)


def _pass_on() -> None:
    if _thread.has_turn:
        _thread.has_turn = False
        _turn.release()
