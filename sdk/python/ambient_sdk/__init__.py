"""The Python client of the Ambient API."""

from ._client import Ambient
from ._errors import AmbientError
from ._gen import types
from ._labels import changes

__all__ = ["Ambient", "AmbientError", "changes", "types"]
