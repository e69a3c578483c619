"""The blocking HTTP client. `calls` builds each request and reads each reply."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import datetime
from typing import Any, Self

import httpx

from memfold import calls
from memfold.calls import Call, Reply
from memfold.endpoint import Endpoint
from memfold.turns import Turn
from memfold.validation import EventLike, one_event
from memfold_schemas.events import Event, EventPage, Order, Receipt
from memfold_schemas.messages import Messages
from memfold_schemas.notes import Context, Recall, Scalar, Scope
from memfold_schemas.status import DeadLetterPage, Status, User, UserPage
from memfold_schemas.versions import Diff, Run, Runs, Version, VersionDetail, Versions


class Client:
    """A pool of connections to one server, which threads may share."""

    def __init__(self, url: str | None = None, api_key: str | None = None, *, timeout: float = 120) -> None:
        """`url` and `api_key` default to MEMFOLD_URL and MEMFOLD_API_KEY. `timeout` is in seconds."""
        self._endpoint = Endpoint(url, api_key, timeout)
        self._http = httpx.Client(base_url=self._endpoint.url, headers=self._endpoint.headers)

    def send(self, user: str | EventLike, text: str | None = None, **fields: Any) -> Receipt:
        """Store one event, given as `(user, text, **fields)` or as a whole event."""
        return self.send_many([one_event(user, text, fields)])

    def send_many(self, events: Iterable[EventLike], *, restore: bool = False) -> Receipt:
        """Store any number of events, of any users. With `restore`, events that were erased are accepted again."""
        return calls.total(self._perform(call) for call in calls.send(events, restore))

    def all_events(self, user: str, *, conversation: str | None = None) -> Iterator[Event]:
        """Yield every event of a user in time order, fetching a page at a time."""
        cursor = None
        while True:
            page = self.events(user, conversation=conversation, limit=calls.PAGE_EVENTS, cursor=cursor)
            yield from page.events
            if (cursor := page.next) is None:
                return

    def events(
        self,
        user: str,
        *,
        conversation: str | None = None,
        limit: int | None = None,
        cursor: str | None = None,
        order: Order | None = None,
        search: str | None = None,
        since: datetime | str | None = None,
        until: datetime | str | None = None,
    ) -> EventPage:
        """Return one page of a user's events, in time order. Pass the page's `next` as `cursor` for the next page.

        `order="desc"` gives the newest first. `search` ignores case and accents.
        """
        return self._perform(
            calls.events(
                user,
                conversation=conversation,
                limit=limit,
                cursor=cursor,
                order=order,
                search=search,
                since=since,
                until=until,
            )
        )

    def context(self, user: str, budget: int | None = None) -> Context:
        """Return the user's memory, rendered for a prompt in at most `budget` tokens."""
        return self._perform(calls.context(user, budget))

    def recall(
        self,
        user: str,
        query: str = "",
        budget: int | None = None,
        *,
        scope: Scope = "all",
        since: datetime | str | None = None,
        until: datetime | str | None = None,
        conversation: str | None = None,
        where: Mapping[str, Scalar] | None = None,
        top: int | None = None,
        clusters: int | None = None,
        dry_run: bool = False,
    ) -> Recall:
        """Return the notes and events that best answer a query, rendered for a prompt."""
        return self._perform(
            calls.recall(
                user,
                query,
                budget,
                scope=scope,
                since=since,
                until=until,
                conversation=conversation,
                where=where,
                top=top,
                clusters=clusters,
                dry_run=dry_run,
            )
        )

    def messages(
        self,
        user: str,
        text: str | Sequence[Turn],
        *,
        system: str | None = None,
        budget: int | None = None,
        memory_budget: int | None = None,
        conversation: str | None = None,
        recent: int = 10,
    ) -> Messages:
        """Return the messages for a chat model: the instructions, the memory, the recent turns and `text`.

        `text` is the user's new turn, or the app's own list of messages.
        """
        return self._perform(
            calls.messages(
                user,
                text,
                system=system,
                budget=budget,
                memory_budget=memory_budget,
                conversation=conversation,
                recent=recent,
            )
        )

    def record(self, user: str, *turns: Turn, conversation: str | None = None) -> Receipt:
        """Store chat messages with their tool calls and results. System messages are never stored."""
        return self._perform(calls.record(user, *turns, conversation=conversation))

    def compress(self, user: str, budget: int | None = None, *, wait: bool = False) -> Run:
        """Ask for a run. A `budget` becomes the user's target. With `wait`, the call returns when the run ends."""
        return self._perform(calls.compress(user, budget, wait=wait))

    def runs(self, user: str) -> Runs:
        """Return the user's latest runs, newest first."""
        return self._perform(calls.runs(user))

    def run(self, user: str, id: str) -> Run:
        """Return one run, with its progress."""
        return self._perform(calls.run(user, id))

    def versions(self, user: str) -> Versions:
        """Return the user's versions, newest first."""
        return self._perform(calls.versions(user))

    def version(self, user: str, version: int) -> VersionDetail:
        """Return one version, with its notes and topics."""
        return self._perform(calls.version(user, version))

    def diff(self, user: str, before: int | None = None, after: int | None = None) -> Diff:
        """Return the notes added and removed between two versions, by default the current one and its parent."""
        return self._perform(calls.diff(user, before, after))

    def rollback(self, user: str, version: int) -> Version:
        """Make a new version that is a copy of an earlier one."""
        return self._perform(calls.rollback(user, version))

    def pin(self, user: str, id: str, pinned: bool = True) -> None:
        """Keep an event word for word in every later version. `pinned=False` removes the pin."""
        self._perform(calls.pin(user, id, pinned))

    def erase_event(self, user: str, id: str) -> None:
        """Erase one event, from every version too."""
        self._perform(calls.erase_event(user, id))

    def erase_conversation(self, user: str, conversation: str) -> None:
        """Erase every event of a conversation, from every version too."""
        self._perform(calls.erase_conversation(user, conversation))

    def erase_user(self, user: str) -> None:
        """Erase a user, with all their events and versions."""
        self._perform(calls.erase_user(user))

    def user(self, user: str) -> User:
        """Return the sizes of a user's history and memory."""
        return self._perform(calls.user(user))

    def users(
        self,
        prefix: str | None = None,
        *,
        search: str | None = None,
        limit: int | None = None,
        cursor: str | None = None,
    ) -> UserPage:
        """Return one page of the tenant's users, in order of name."""
        return self._perform(calls.users(prefix, search=search, limit=limit, cursor=cursor))

    def status(self) -> Status:
        """Return each component's state, the backlog and the latest failures."""
        return self._perform(calls.status())

    def dead_letters(self, *, limit: int | None = None, cursor: str | None = None) -> DeadLetterPage:
        """Return one page of the stream entries that could not become events."""
        return self._perform(calls.dead_letters(limit=limit, cursor=cursor))

    def replay_dead_letter(self, id: str, event: EventLike | None = None) -> Receipt:
        """Try a dead letter again, or store a corrected event in its place."""
        return self._perform(calls.replay_dead_letter(id, event))

    def discard_dead_letter(self, id: str) -> None:
        """Delete a dead letter."""
        self._perform(calls.discard_dead_letter(id))

    def health(self) -> None:
        """Raise an error unless the server is up."""
        self._perform(calls.health())

    def close(self) -> None:
        """Close the connections."""
        self._http.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def _perform(self, call: Call[Reply]) -> Reply:
        with self._endpoint.sending(call) as request:
            response = self._http.request(**request)
        return call.read(response.status_code, response.content, self._endpoint.name)
