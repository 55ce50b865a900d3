"""The process that runs searches. A thread would share the window's interpreter lock, and make a drag stutter."""

import os
import signal
import sys
import threading
import traceback
from collections.abc import Callable, Iterator
from enum import Enum, auto
from queue import SimpleQueue
from typing import Any, NamedTuple, Protocol

from memsim.errors import InputError

NICENESS = 10
Job = Callable[..., Iterator[Any]]  # A generator at the top level of a module. It yields None only to give way.


class Channel(Protocol):
    """One end of a pipe, whose class differs between systems."""

    def send(self, obj: Any) -> None: ...
    def recv(self) -> Any: ...
    def poll(self) -> bool: ...
    def close(self) -> None: ...


class Request(NamedTuple):
    ticket: int
    job: Job | None = None  # None cancels the ticket.
    arguments: tuple[Any, ...] = ()


class News(Enum):
    READY = auto()
    FOUND = auto()
    FINISHED = auto()
    REFUSED = auto()
    CRASHED = auto()


class Reply(NamedTuple):
    ticket: int
    news: News
    content: Any = None


def serve(channel: Channel) -> None:
    """Runs a step of each job in turn, so that a long search doesn't hold up a short one."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl+C in a terminal ends the window, which ends this.
    _give_way()
    requests: SimpleQueue[Request] = SimpleQueue()
    threading.Thread(target=_listen, args=(channel, requests), daemon=True).start()
    running: dict[int, Iterator[Reply]] = {0: iter([Reply(0, News.READY)])}
    while True:
        while not (running and requests.empty()):
            ticket, job, arguments = requests.get()
            if job:
                running[ticket] = _replies(ticket, job, arguments)
            else:
                running.pop(ticket, None)
        ticket = next(iter(running))
        replies = running.pop(ticket)
        if reply := next(replies, None):
            running[ticket] = replies
            if reply.news is not News.FOUND or reply.content is not None:
                try:
                    channel.send(reply)
                except OSError:
                    return  # The window has gone.


def _give_way() -> None:
    """On busy cores the window comes first."""
    if sys.platform == "win32":
        import psutil

        psutil.Process().nice(psutil.BELOW_NORMAL_PRIORITY_CLASS)
    else:
        os.nice(NICENESS)


def _listen(channel: Channel, requests: SimpleQueue[Request]) -> None:
    """Keeps the pipe empty, so that the window never waits to send, and ends the process when the window has gone."""
    try:
        while True:
            requests.put(channel.recv())
    finally:
        os._exit(0)


def _replies(ticket: int, job: Job, arguments: tuple[Any, ...]) -> Iterator[Reply]:
    try:
        for found in job(*arguments):
            yield Reply(ticket, News.FOUND, found)
    except InputError as error:
        yield Reply(ticket, News.REFUSED, str(error))
    except Exception:
        yield Reply(ticket, News.CRASHED, traceback.format_exc())
    else:
        yield Reply(ticket, News.FINISHED)
