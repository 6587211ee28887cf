import json
import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from http.client import HTTPException, HTTPResponse
from typing import Any, BinaryIO, Literal, NamedTuple, TypeAlias
from urllib.error import HTTPError
from urllib.parse import quote, urlencode, urlsplit
from urllib.request import HTTPRedirectHandler, Request, build_opener

from ._errors import AmbientError

BASE_PATH = "/api/ambient/v1"
MAX_SILENCE = 75.0  # the server pings a stream every 30 seconds
ACCEPT = {"json": "application/json", "events": "text/event-stream"}

Token: TypeAlias = str | Callable[[], str] | None
Encoded: TypeAlias = "bool | Mapping[str, Encoded]"
"""Marks the fields that arrive as strings of JSON. The marks of a list are those of its items."""


class Route(NamedTuple):
    """How one operation travels."""

    method: str
    path: str
    returns: Literal["nothing", "json", "bytes", "json or bytes", "events"]
    encoded: Encoded = False


class NoRedirects(HTTPRedirectHandler):
    """The API never redirects, and following one would hand the token to another host."""

    def redirect_request(self, *_: object, **__: object) -> None:
        return None


class Transport:
    """Sends requests to one server, and turns every failure into an AmbientError."""

    def __init__(self, url: str, token: Token, timeout: float | None) -> None:
        if not re.fullmatch(r"https?://[^@?#\s]+", url):
            raise ValueError("url is not a server's URL: write it like http://127.0.0.1:8000")
        self._base, self._host = url.rstrip("/") + BASE_PATH, urlsplit(url).netloc
        self._token, self._timeout = token, timeout
        self._opener = build_opener(NoRedirects)

    def call(
        self,
        route: Route,
        path: Mapping[str, str] | None = None,
        query: Mapping[str, object] | None = None,
        headers: Mapping[str, object] | None = None,
        body: Mapping[str, object] | None = None,
        content: bytes | BinaryIO | None = None,
    ) -> Any:
        url = self._base + route.path.format_map({name: segment(name, value) for name, value in (path or {}).items()})
        sent = {"Accept": ACCEPT.get(route.returns, "*/*"), **given(headers), **self._authorization()}
        if body is not None:
            content, sent["Content-Type"] = json.dumps(body).encode(), "application/json"
        elif content is not None:
            sent["Content-Type"] = "application/octet-stream"
        request = Request(f"{url}?{urlencode(given(query))}".rstrip("?"), content, sent, method=route.method)

        with self._explained():
            response: HTTPResponse = self._opener.open(request, timeout=MAX_SILENCE if route.returns == "events" else self._timeout)
        media = response.headers.get_content_type()
        if media != ACCEPT.get(route.returns, media):
            response.close()
            raise self._refusal(response.status, b"")
        if route.returns == "events":
            return self._frames(response)
        with self._explained(), response:
            data = response.read()
        if route.returns.startswith("json") and media == "application/json":
            return decode(json.loads(data), route.encoded)
        return data

    def _authorization(self) -> dict[str, str]:
        token = ((self._token() if callable(self._token) else self._token) or "").strip()
        if not re.fullmatch(r"[!-~]*", token):  # checked here because the error of http.client would quote it
            raise ValueError("the token holds characters that no token has: copy it again")
        return {"Authorization": f"Bearer {token}"} if token else {}

    def _frames(self, response: HTTPResponse) -> Iterator[Any]:
        """Yield the JSON of each data line. A line that was cut short is dropped."""
        with self._explained(), response:
            for line in response:
                if line.startswith(b"data:") and line.endswith(b"\n"):
                    yield json.loads(line.removeprefix(b"data:"))

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except HTTPError as refused:
            with self._explained(), refused:
                raise self._refusal(refused.code, refused.read()) from None
        except (OSError, HTTPException) as cause:
            raise AmbientError(0, f"the connection to {self._host} failed: check that the server runs and can be reached") from cause

    def _refusal(self, status: int, data: bytes) -> AmbientError:
        try:
            body = json.loads(data)
            return AmbientError(status, body["reason"], body.get("operation_id"))
        except (ValueError, KeyError, TypeError):
            return AmbientError(status, f"{self._host} answered {status}, and not as an Ambient server does")


def segment(name: str, value: str) -> str:
    """An empty or dotted segment would address the collection or its parent."""
    if value in ("", ".", ".."):
        raise ValueError(f"{name} is {value!r}: give a name or an id")
    return quote(value, safe="")


def given(values: Mapping[str, object] | None) -> dict[str, str]:
    def spell(value: object) -> str:
        if isinstance(value, list):
            return ",".join(value)
        return str(value).lower() if isinstance(value, bool) else str(value)

    return {name: spell(value) for name, value in (values or {}).items() if value is not None}


def decode(value: Any, encoded: Encoded) -> Any:
    """Parse the marked fields of a response. Requests need no such step: the server takes plain values."""
    if isinstance(encoded, bool) or value is None:
        return json.loads(value or "null") if encoded and isinstance(value, str) else value
    if isinstance(value, list):
        return [decode(item, encoded) for item in value]
    return {field: decode(inner, encoded.get(field, False)) for field, inner in value.items()}
