"""The part of the AG-UI protocol that a session's live stream uses."""

from typing import Any, Required, TypedDict


class Event(TypedDict, total=False):
    """Its type says which other keys it has. Text arrives as the delta of TEXT_MESSAGE_CONTENT."""

    type: Required[str]
    timestamp: int
    threadId: str
    """The session's id."""
    runId: str
    outcome: dict[str, Any]
    message: str
    code: str
    messageId: str
    role: str
    delta: str
    toolCallId: str
    toolCallName: str
    parentMessageId: str
    content: str
    name: str
    value: Any
    metadata: dict[str, Any]


def is_terminal(event: Event) -> bool:
    """Whether the event ends its run."""
    return event["type"] in ("RUN_FINISHED", "RUN_ERROR")
