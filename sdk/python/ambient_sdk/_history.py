"""A server can only replay a run from its beginning. This leaves out what earlier connections brought."""

import json
from collections import Counter
from dataclasses import dataclass, field

from .agui import Event, is_terminal

CLOSER_OF = {
    "TEXT_MESSAGE_START": "TEXT_MESSAGE_END",
    "REASONING_MESSAGE_START": "REASONING_MESSAGE_END",
    "REASONING_START": "REASONING_END",
}
CONTENT_OF = {"TEXT_MESSAGE_START": "TEXT_MESSAGE_CONTENT", "REASONING_MESSAGE_START": "REASONING_MESSAGE_CONTENT"}


@dataclass(eq=False)
class Message:
    """A message as it has been passed on."""

    start: Event
    text: str = ""
    ended: bool = False


@dataclass
class Reading:
    """A message as the present connection delivers it."""

    start: Event
    text: str = ""  # kept only until it is known which message this continues
    continues: Message | None = None


@dataclass
class Replay:
    """How far the present connection has got through a run."""

    counts: Counter[str] = field(default_factory=Counter)
    readings: dict[str, Reading] = field(default_factory=dict)
    calls: dict[str, list[Event]] = field(default_factory=dict)
    claimed: set[Message] = field(default_factory=set)


class Run:
    """What has been passed on of one run.

    A replay may come from the durable record, which has no reasoning, has each message in one
    piece, and need not use the ids of the live stream. So messages are recognised by their text.
    """

    def __init__(self) -> None:
        self.replay = Replay()
        self._passed: Counter[str] = Counter()
        self._messages: list[Message] = []
        self._closers: list[Event] = []  # the events that would end what is still open, innermost first
        self._ended = False

    def awaits_replay(self) -> bool:
        """False for a run that ended with nothing said: its message is answered again after the next start."""
        start_and_end = 2
        empty = not self._messages and len(self._passed) <= start_and_end
        return not self.replay.counts and not (self._ended and empty)

    def add(self, event: Event) -> list[Event]:
        fresh = self._fresh(event)
        if self._ended:
            return []
        for passed in fresh:
            if passed["type"] in CLOSER_OF:
                self._closers.insert(0, {"type": CLOSER_OF[passed["type"]], "messageId": passed["messageId"]})
            else:
                self._closers = [c for c in self._closers if (c["type"], c["messageId"]) != (passed["type"], passed.get("messageId"))]
        self._ended = is_terminal(event)
        return self._closers + fresh if self._ended else fresh

    def _fresh(self, event: Event) -> list[Event]:
        kind, readings = event["type"], self.replay.readings
        if kind in CONTENT_OF:
            readings[event["messageId"]] = Reading(event)
            return []
        if kind.endswith(("_MESSAGE_CONTENT", "_MESSAGE_END")) and event["messageId"] in readings:
            return self._continue(readings[event["messageId"]], event)
        if kind in ("TOOL_CALL_START", "TOOL_CALL_ARGS", "TOOL_CALL_END"):
            # The record spells arguments anew, so half of them could not be continued.
            self.replay.calls.setdefault(event["toolCallId"], []).append(event)
            return self._once(event, self.replay.calls.pop(event["toolCallId"])) if kind == "TOOL_CALL_END" else []
        return self._once(event, [event])

    def _once(self, event: Event, events: list[Event]) -> list[Event]:
        """Return the events unless an earlier connection brought this occurrence of the given one."""
        reasoning = event["messageId"] if event["type"] in ("REASONING_START", "REASONING_END") else None
        key = json.dumps([event["type"], event.get("toolCallId"), event.get("name"), event.get("value"), reasoning], sort_keys=True)
        self.replay.counts[key] += 1
        if self.replay.counts[key] <= self._passed[key]:
            return []
        self._passed[key] += 1
        return events

    def _continue(self, reading: Reading, event: Event) -> list[Event]:
        fresh: list[Event] = []
        ends, delta, message = event["type"].endswith("_END"), event.get("delta", ""), reading.continues
        if message is None:
            reading.text += delta
            message = self._recognise(reading, ends)
            if message and not ends and len(reading.text) <= len(message.text):
                return []  # nothing is new yet, and it may still turn out to be another message
            if message is None:
                message = self._begin(reading.start)
                fresh.append(message.start)
            reading.continues, delta = message, reading.text[len(message.text) :]
            self.replay.claimed.add(message)
        message_id = message.start["messageId"]
        if delta:
            message.text += delta
            fresh.append({**event, "type": CONTENT_OF[message.start["type"]], "messageId": message_id, "delta": delta})
        if ends and not message.ended:
            message.ended = True
            fresh.append({**event, "messageId": message_id})
        return fresh

    def _begin(self, start: Event) -> Message:
        if any(message.start["messageId"] == start["messageId"] for message in self._messages):
            start = {**start, "messageId": f"{start['messageId']}-{len(self._messages)}"}
        self._messages.append(Message(start))
        return self._messages[-1]

    def _recognise(self, reading: Reading, complete: bool) -> Message | None:
        """Find the first message of an earlier connection that the reading could be."""
        for known in self._messages:
            if known in self.replay.claimed or known.start["type"] != reading.start["type"]:
                continue
            begins = not complete and known.text.startswith(reading.text)
            extends = not known.ended and reading.text.startswith(known.text)
            if begins or extends or known.text == reading.text:
                return known
        return None


class History:
    """Remembers the runs that a new connection could replay."""

    def __init__(self, seq: int) -> None:
        self.seq = seq
        """The user message to ask the next connection for. Zero means the newest."""
        self._runs: dict[int | str, Run] = {}  # the run that answers it, and those which the agent began by itself since
        self._current: Run | None = None

    def rewind(self) -> None:
        """Prepare for a new connection."""
        self._current = None
        for run in self._runs.values():
            run.replay = Replay()

    def add(self, event: Event) -> list[Event]:
        """Return the events to pass on for one that arrived."""
        if event["type"] == "RUN_STARTED":
            seq: int = event.get("metadata", {}).get("seq", 0)
            if seq > self.seq:
                self.seq, self._runs = seq, {}
            key = seq or event["runId"]
            if key not in self._runs or not self._runs[key].awaits_replay():
                self._runs[key] = Run()
            self._current = self._runs[key]
        return self._current.add(event) if self._current else [event]
