"""Messages for an app's next request to its own model, within a budget."""

from memfold_engine.engine import Engine
from memfold_engine.prompt.layout import room_for
from memfold_engine.prompt.messages import tokens_of
from memfold_engine.prompt.turns import Chat, alternating, divided, later_instructions, shortened, whole_turns
from memfold_engine.reads.chat_memory import ChatMemory
from memfold_engine.reads.live_turns import LiveTurns
from memfold_engine.storage import turns, users
from memfold_engine.storage.users import Owner, User
from memfold_engine.values import Count, Passage
from memfold_schemas.content import Message, is_user_turn, words_of
from memfold_schemas.errors import InvalidInput
from memfold_schemas.messages import Messages, MessagesRequest


def read_messages(engine: Engine, owner: Owner, request: MessagesRequest) -> Messages:
    with engine.database.read() as connection:
        user = users.find(connection, owner)
    default = engine.thresholds.for_target(user.target_tokens if user else None).max_tokens
    budget = default if request.budget is None else request.budget
    system: list[Message] = [{"role": "system", "content": request.system}] if request.system else []
    if request.text is not None:
        chat = Chat(system, [], [{"role": "user", "content": request.text}])
        messages = _with_stored_turns(engine, user, request, chat, budget)
    else:
        messages = _with_own_turns(engine, user, request, divided([*system, *(request.messages or ())]), budget)
    return Messages(messages=list(map(dict, messages)), tokens=tokens_of(messages, engine.tokenizer.count))


def _room(chat: Chat, budget: int, count: Count) -> tuple[int, int]:
    """Return the budget less the instructions, and that less the other messages that are never dropped."""
    room = budget - tokens_of(chat.instructions, count)
    free = room - tokens_of([*later_instructions(chat.earlier), *chat.current], count)
    if free < 0:
        raise InvalidInput(f"budget: the instructions and the last turn alone need {budget - free} tokens")
    return room, free


def _with_stored_turns(
    engine: Engine, user: User | None, request: MessagesRequest, chat: Chat, budget: int
) -> list[Message]:
    count = engine.tokenizer.count
    room, free = _room(chat, budget, count)
    latest: list[Passage] = []
    folded: list[Passage] = []
    number = 0
    if user:
        with engine.database.read() as connection:
            latest = turns.last(connection, user, request.conversation, request.recent + 2, user.last_seq)
            folded = turns.last(connection, user, request.conversation, request.recent, user.folded_seq)
            number = turns.count_since_version(connection, user, request.conversation)
    latest = [turn for turn in latest if not turn.replaced_by]
    # The app may have recorded the new turn already.
    recorded = [turn for turn in latest[:1] if (turn.role, turn.text) == ("user", request.text)]
    memory = ChatMemory(engine, user, chat.instructions, {turn.event for turn in folded}, room, free)
    free -= memory.start_tokens
    for_turns = free - min(memory.reserved_tokens, memory.ending_tokens)
    kept = whole_turns(latest[len(recorded) :], number - len(recorded), request.recent, for_turns, count)
    earlier, unanswered = alternating(kept)
    shown = {turn.event for turn in (*kept[: len(kept) - len(unanswered)], *recorded)}
    opening, ending = memory.around(request.text or "", shown, free - tokens_of(earlier, count), unanswered)
    return [*opening, *earlier, *ending, *chat.current]


def _with_own_turns(
    engine: Engine, user: User | None, request: MessagesRequest, chat: Chat, budget: int
) -> list[Message]:
    count = engine.tokenizer.count
    # With no budget given, the default one bounds only the memory. The size of the app's model is not known here.
    if request.budget is None:
        room = free = budget if request.memory_budget is None else room_for(request.memory_budget)
    else:
        room, free = _room(chat, budget, count)
    live = LiveTurns(engine, user, request.conversation, chat)
    memory = ChatMemory(engine, user, chat.instructions, live.in_sequence(chat.earlier), room, free)
    free -= memory.start_tokens
    asked = [message for message in chat.current if is_user_turn(message)]
    query = "\n".join(map(words_of, reversed(asked)))

    def laid_out(earlier: list[Message], for_ending: int) -> list[Message]:
        shown, is_repeat = live.among([*earlier, *chat.current]), len(asked) < len(chat.current)
        opening, ending = memory.around(query, shown, for_ending if asked else 0, is_repeat=is_repeat)
        return [*opening, *earlier, *ending, *chat.current]

    if request.budget is None:
        return laid_out(chat.earlier, memory.reserved_tokens)
    spare = free - tokens_of(chat.earlier, count) + tokens_of(later_instructions(chat.earlier), count)
    # The ending shrinks in one step and not with each new message, so that it stays the same through a tool loop.
    for size in (memory.reserved_tokens, min(memory.reserved_tokens, memory.least_ending_tokens)) if spare >= 0 else ():
        if tokens_of(whole := laid_out(chat.earlier, size), count) <= budget:
            return whole
    for_ending = min(memory.reserved_tokens, memory.ending_tokens)
    block = (room - memory.start_tokens - for_ending) // 2
    return laid_out(shortened(chat.earlier, free - for_ending, block, count), for_ending)
