"""Finding the stored events that an app's own messages hold, so that the memory does not repeat them."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import pairwise

from memfold_engine.engine import Engine
from memfold_engine.prompt.turns import Chat
from memfold_engine.storage import events, turns
from memfold_engine.storage.users import User
from memfold_engine.values import Passage
from memfold_schemas.content import Message
from memfold_schemas.transcript import transcript

# Other conversations may have been stored in between.
_OTHER_EVENTS = 50


class LiveTurns:
    """Messages carry no event ids, so they are matched by their role and their words."""

    def __init__(self, engine: Engine, user: User | None, conversation: str | None, chat: Chat) -> None:
        said = _said([*chat.earlier, *chat.current])
        found: list[Passage] = []
        if user:
            with engine.database.read() as connection:
                latest = events.between(user.last_seq - len(said) - _OTHER_EVENTS, user.last_seq)
                found = events.whole(connection, user.id, latest)
                if conversation:
                    found += turns.last(connection, user, conversation, len(said), user.last_seq)
        self._stored = sorted({event.key: event for event in found}.values(), key=lambda event: event.key)

    def among(self, messages: Sequence[Message]) -> set[str]:
        """The ids of the events that these messages hold. Only the newest of several equal events counts."""
        ids: dict[tuple[str | None, str], list[str]] = defaultdict(list)
        for event in self._stored:
            ids[_key(event)].append(event.event)
        return {ids[said].pop() for said in _said(messages) if ids[said]}

    def in_sequence(self, messages: Sequence[Message]) -> set[str]:
        """The ids of the events that follow one another as in these messages. A lone "Thanks" may be another chat's."""
        pairs = set(pairwise(said for said in _said(messages) if said[0] != "tool"))
        spoken = sorted((e for e in self._stored if not e.is_tool), key=lambda event: event.conversation or "")
        found = {e.event for pair in pairwise(spoken) if (_key(pair[0]), _key(pair[1])) in pairs for e in pair}
        return found | self.among(messages).intersection(event.event for event in self._stored if event.is_tool)


def _said(messages: Sequence[Message]) -> list[tuple[str | None, str]]:
    return [(said.role, said.text.strip()) for said in transcript(messages)]


def _key(event: Passage) -> tuple[str | None, str]:
    return event.role, event.text.strip()
