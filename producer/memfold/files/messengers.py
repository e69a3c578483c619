"""Recognises the messengers' exports: their JSON records, their whole files, and their parts of a zip."""

import re
from collections.abc import Callable, Iterator
from pathlib import PurePosixPath
from typing import IO

from memfold.files.formats import discord, messenger, slack, telegram, whatsapp
from memfold.files.totals import Totals
from memfold.files.turns import Item, Place

HEAD_CHARACTERS = 64 * 1024
RECORD_FORMATS = discord, telegram, messenger

_SLACK_DAY = re.compile(r"(?:^|/)\d{4}-\d\d-\d\d\.json$")
_MESSENGER_PART = re.compile(r"(?:^|/)message_(\d{1,9})\.json$")


class WholeFiles:
    """Reads WhatsApp and Slack, where a message's date or speaker depends on more than the message."""

    def __init__(self, place: Place, totals: Totals, day_first: bool | None) -> None:
        self._place, self._totals, self._day_first = place, totals, day_first
        self._workspace = slack.Workspace()

    def read(self, text: IO[str]) -> Iterator[Item] | None:
        """Return the file's items, or None if it is of another format."""
        head = text.read(HEAD_CHARACTERS)
        text.seek(0)
        if whatsapp.matches(head, self._place.file):
            self._totals.formats.add(whatsapp.NAME)
            return whatsapp.read(text, self._place, self._day_first)
        if slack.matches(head):
            self._totals.formats.add(slack.NAME)
            return self._workspace.read(text, self._place)
        if PurePosixPath(self._place.member).name in slack.USER_LISTS and slack.lists_users(head):
            self._workspace.read_users(text, self._place)
            return iter(())
        return None


def chats_among(names: list[str], head_of: Callable[[str], str]) -> list[str]:
    """Return the files of a zip that hold messengers' chats, in reading order. Attachments are left out."""
    chats = [name for name in names if whatsapp.FILE_NAME.search(name) and whatsapp.matches(head_of(name), name)]
    chats += [name for name in names if PurePosixPath(name).name == "result.json" and _is_telegram(head_of(name))]
    days = [name for name in names if _SLACK_DAY.search(name)]
    if any(slack.matches(head_of(name)) for name in days):
        chats += [name for name in names if PurePosixPath(name).name in slack.USER_LISTS] + days
    # Messenger's first file has the newest messages.
    parts = [(name[: part.start()], -int(part[1]), name) for name in names if (part := _MESSENGER_PART.search(name))]
    if any('"sender_name"' in head_of(name) for *_, name in parts):
        chats += [name for *_, name in sorted(parts)]
    return chats


def _is_telegram(head: str) -> bool:
    return any(f'"{key}"' in head for key in ("from_id", "actor_id", "date_unixtime", "personal_information"))
