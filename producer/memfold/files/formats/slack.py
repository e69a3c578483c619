"""Reads Slack's export, which has a file for each day of each channel, and the people's names in `users.json`."""

import json
import re
from collections.abc import Iterator
from pathlib import PurePosixPath
from typing import IO, Any

from memfold.files.formats import people
from memfold.files.json_records import json_records
from memfold.files.turns import Item, NewChat, Place, Skip
from memfold_schemas.content import as_list, as_object, first_of, text_of

NAME = "Slack"
USER_LISTS = "users.json", "org_users.json"

_STAMP = re.compile(r"\d{9,10}\.\d{1,6}")
_SPOKEN = None, "bot_message", "me_message", "thread_broadcast", "reply_broadcast", "file_share", "file_comment"
_MARKUP = re.compile(r"<((?:[@#!]|[a-z]{2,20}:)[^<>|]+)(?:\|([^<>]*))?>")
_QUOTE = re.compile(r"^((?:&gt;){3}|&gt;) ?|```.*?```", re.MULTILINE | re.DOTALL)


def matches(head: str) -> bool:
    first = _first_record(head)
    return first.get("type") == "message" and "role" not in first and bool(_STAMP.fullmatch(str(first.get("ts"))))


def lists_users(head: str) -> bool:
    first = _first_record(head)
    return first.keys() >= {"id", "name"} and bool(first.keys() & {"profile", "real_name"}) and "text" not in first


class Workspace:
    """Holds the people's names from one file of an export to the next."""

    def __init__(self) -> None:
        self._people: dict[str, str] = {}
        self._bots: set[str] = set()
        self._names = people.Names()

    def read_users(self, text: IO[str], place: Place) -> None:
        for user in _records(text, place):
            self._learn(user.get("id"), user | _given(as_object(user.get("profile"), "profile")))

    def read(self, text: IO[str], place: Place) -> Iterator[Item]:
        # A message can mention someone whose profile comes further down.
        for message in _records(text, place):
            self._learn(message.get("user"), as_object(message.get("user_profile"), "user_profile"))
        text.seek(0)
        channel = PurePosixPath(place.member).parent.name
        for message in _records(text, place):
            thread = message.get("thread_ts")
            conversation = "-".join(str(part) for part in ("slack", channel, thread) if part)
            yield from self._message(message, conversation if channel or thread else None)

    def _learn(self, account: object, profile: dict[str, Any]) -> None:
        if account and (name := first_of(profile, "real_name", "display_name", "name")):
            self._people.setdefault(str(account), str(name))
        if profile.get("is_bot"):
            self._bots.add(str(account))

    def _message(self, message: dict[str, Any], conversation: str | None) -> Iterator[Item]:
        if (subtype := message.get("subtype")) not in _SPOKEN:
            yield Skip(people.DELETED if subtype in ("tombstone", "message_deleted") else people.NOTICE)
            return
        account = str(first_of(message, "user", "bot_id") or people.UNKNOWN)
        bot = as_object(message.get("bot_profile"), "bot_profile")
        name = self._people.get(account) or message.get("username") or bot.get("name") or account
        sender, text = self._names.of(account, name), self._text(message.get("text"))
        fields: dict[str, Any] = {"time": message.get("ts"), "conversation": conversation}
        attachments = [as_object(item, "attachments") for item in as_list(message.get("attachments"), "attachments")]
        shared = [item for item in attachments if item.get("is_share") or item.get("is_msg_unfurl")]
        for item in shared:
            author = self._people.get(str(item.get("author_id"))) or first_of(item, "author_name", "author_subname")
            yield from people.forwarded(author, sender, self._text(item.get("text")), **fields)
        if text.strip() or not shared:
            is_bot = subtype == "bot_message" or "bot_id" in _given(message) or account in self._bots
            yield from people.said(sender, text, bot=is_bot, **fields)

    def _text(self, value: object) -> str:
        text = _QUOTE.sub(lambda mark: f"{mark[1]} " if mark[1] else mark[0], text_of(value))
        # Slack escapes only these three characters, so `html.unescape` would damage a link such as "?a=1&copy=2".
        return _MARKUP.sub(self._shown, text).replace("&lt;", "<").replace("&gt;", ">").replace("&amp;", "&")

    def _shown(self, markup: re.Match[str]) -> str:
        target, label = markup.groups()
        if target[0] == "@":
            return f"@{self._people.get(target[1:]) or label or target[1:]}"
        if target[0] == "#":
            return f"#{label or target[1:]}"
        if target[0] == "!":
            return label if label and "^" in target else f"@{target[1:]}"
        if label and label in (target, target.partition(":")[2].removeprefix("//")):
            return label
        return f"{label} ({target})" if label else target


def _first_record(head: str) -> dict[str, Any]:
    try:
        first, _ = json.JSONDecoder().raw_decode(head.lstrip().removeprefix("[").lstrip())
    except (ValueError, RecursionError):
        return {}
    return first if isinstance(first, dict) else {}


def _records(text: IO[str], place: Place) -> Iterator[dict[str, Any]]:
    return (as_object(record, "record") for record in json_records(text, place) if not isinstance(record, NewChat))


def _given(fields: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in fields.items() if value}
