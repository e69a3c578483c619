"""Picks the branch that a chat front end shows, where edits and new answers have made its messages a tree."""

from typing import Any

from memfold.files.turns import Skip


def shown(messages: dict[str, dict[str, Any]], leaf: str, parent_field: str) -> tuple[list[dict[str, Any]], list[Skip]]:
    """Return the messages from the first down to `leaf`, and a skip for each of the others."""
    path: dict[str, dict[str, Any]] = {}
    while leaf in messages and leaf not in path:
        path[leaf] = messages[leaf]
        leaf = str(messages[leaf].get(parent_field))
    return list(reversed(path.values())), [Skip("on an abandoned branch")] * (len(messages) - len(path))
