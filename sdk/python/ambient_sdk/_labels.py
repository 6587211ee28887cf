from collections.abc import Mapping


def changes(values: Mapping[str, str], *remove: str) -> dict[str, str | None]:
    """Set some labels or annotations and remove others, as a patch's label_changes or annotation_changes.

    The rest stay, whoever else is changing them.
    """
    return {**dict.fromkeys(remove), **values}
