from collections.abc import Callable, Iterator
from itertools import count
from typing import TypeVar

Item = TypeVar("Item")


def every_page(read: Callable[[int], tuple[list[Item], int]]) -> Iterator[Item]:
    """Ask for one page at a time. Pages are counted by position, so a list that changes meanwhile may skip or repeat an item."""
    seen = 0
    for page in count(1):
        items, total = read(page)
        yield from items
        seen += len(items)
        if not items or seen >= total:
            return
