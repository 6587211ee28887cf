class AmbientError(Exception):
    """A request that the server refused, or that got no whole answer."""

    def __init__(self, status: int, reason: str, operation_id: str | None = None) -> None:
        super().__init__(status, reason, operation_id)
        self.status = status
        """The HTTP status, or zero if there was no whole answer."""
        self.reason = reason
        """The cause and the remedy, for a person."""
        self.operation_id = operation_id
        """Finds the request in the server's log."""

    def __str__(self) -> str:
        return self.reason

    @property
    def retryable(self) -> bool:
        """Whether the same request might succeed later: it got no answer, or the server failed or was busy."""
        return self.status in (0, 429) or self.status >= 500
