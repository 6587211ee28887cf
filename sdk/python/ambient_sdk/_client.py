import random
import time
from collections.abc import Callable, Iterator
from typing import TypeVar, cast

from ._errors import AmbientError
from ._gen import types
from ._gen.operations import Operations
from ._history import History
from ._transport import Route, Token, Transport
from .agui import Event, is_terminal

Item = TypeVar("Item")
OnLost = Callable[[AmbientError], None] | None

FIRST_PAUSE, LONGEST_PAUSE = 0.05, 5.0
START_CONTEXT_SEQ = 1
MESSAGE_STREAM = Route("GET", "/sessions/{session_id}/messages", "events")
STREAM_FAULTS = ("RunnerLost", "StreamFailed")
"""The codes with which a server ends a run that it has lost sight of. The run may go on, and the next connection tells."""


class Ambient(Operations):
    """A client of one server. Threads may share it."""

    def __init__(self, url: str, token: Token = None, timeout: float | None = None) -> None:
        """A function as the token is asked before each request. The timeout, in seconds, does not apply to streams."""
        self._transport = Transport(url, token, timeout)

    def follow_messages(self, session_id: str, /, *, after_seq: int = 0, on_lost: OnLost = None) -> Iterator[types.SessionMessage]:
        """Yield a session's messages, each once and in order, and wait for more."""

        def connect() -> Iterator[types.SessionMessage]:
            frames = self._transport.call(MESSAGE_STREAM, path={"session_id": session_id}, query={"after_seq": after_seq})
            return cast("Iterator[types.SessionMessage]", frames)

        for message in reconnecting(connect, on_lost):
            after_seq = message["seq"]
            yield message

    def follow_events(self, session_id: str, /, *, seq: int = 0, follow: bool = False, on_lost: OnLost = None) -> Iterator[Event]:
        """Yield each event of the run that answers message seq, or else the newest, and with follow those of later runs.

        A tool call is yielded when it is complete.
        """
        history = History(seq)

        def connect() -> Iterator[Event]:
            history.rewind()
            for event in self.stream_session_events(session_id, seq=history.seq or None, follow=follow):
                if event["type"] == "RUN_ERROR" and event.get("code") in STREAM_FAULTS:
                    raise AmbientError(0, event["message"])
                yield from history.add(event)

        for event in reconnecting(connect, on_lost):
            yield event
            if is_terminal(event) and not follow:
                return

    def run(self, project: str, agent: str, prompt: str, *, on_lost: OnLost = None) -> Iterator[Event]:
        """Start an agent with a prompt, and return the events of the run that answers it.

        An agent that is already active gets the prompt as a message. The first event has the session's id as threadId.
        """
        if not prompt.strip():
            raise ValueError("the prompt is empty: say what the agent is to do")
        started = self.start_agent(project, agent, prompt=prompt)
        session_id = started["session"]["id"]
        seq = START_CONTEXT_SEQ if started["created"] else self.push_session_message(session_id, payload=prompt)["seq"]
        return self.follow_events(session_id, seq=seq, on_lost=on_lost)


def reconnecting(connect: Callable[[], Iterator[Item]], on_lost: OnLost) -> Iterator[Item]:
    """Yield from one connection after another, for as long as failures are retryable. on_lost may raise to give up."""
    pause = FIRST_PAUSE
    while True:
        try:
            for item in connect():
                pause = FIRST_PAUSE
                yield item
        except AmbientError as error:
            if not error.retryable:
                raise
            if on_lost:
                on_lost(error)
        time.sleep(pause * random.uniform(0.5, 1.5))
        pause = min(2 * pause, LONGEST_PAUSE)
