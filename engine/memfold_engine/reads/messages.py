"""Messages for an app's next request to its own model, within a budget."""

from memfold_engine.engine import Engine
from memfold_engine.prompt.messages import TEMPLATE_TOKENS, alternating, system_message, whole_turns, wrapping_tokens
from memfold_engine.prompt.packing import in_order_of_need
from memfold_engine.reads import recall
from memfold_engine.reads.context import packed_context
from memfold_engine.storage import events, users
from memfold_engine.storage.users import Owner
from memfold_engine.values import Entry
from memfold_schemas import limits
from memfold_schemas.content import is_user_turn, whole_text, words_of
from memfold_schemas.errors import InvalidInput
from memfold_schemas.messages import Messages, MessagesRequest
from memfold_schemas.notes import RECALL_TOKENS, RecallRequest

_TURNS_SHARE = 0.5
_RECALL_SHARE = 0.5


def read_messages(engine: Engine, owner: Owner, request: MessagesRequest) -> Messages:
    count = engine.tokenizer.count
    if request.text is None:
        own = request.messages or []
        query = next((words_of(m) for m in reversed(own) if is_user_turn(m)), "").strip()[-300:] or "?"
        memory = read_messages(engine, owner, MessagesRequest(text=query, system=request.system, recent=0)).messages
        own = [*memory[:-1], *own]
        return Messages(messages=own, tokens=sum(count(whole_text(m)) + TEMPLATE_TOKENS for m in own))
    with engine.database.read() as connection:
        user = users.find(connection, owner)
        latest = events.last_turns(connection, user.id, request.conversation, request.recent + 1) if user else []
    latest = [turn for turn in latest if not turn.replaced_by]
    default = engine.thresholds.for_target(user.target_tokens if user else None).max_tokens
    budget = default if request.budget is None else request.budget
    instructions = count(request.system or "")
    room = budget - count(request.text) - instructions - 2 * TEMPLATE_TOKENS
    if room < 0:
        raise InvalidInput(f"budget: text and system alone need {budget - room} tokens")
    # The app may have recorded the new turn already.
    recorded = [turn for turn in latest[:1] if (turn.role, turn.text) == ("user", request.text)]
    turns = whole_turns(latest[len(recorded) :][: request.recent], int(room * _TURNS_SHARE), count)
    exchanges, unanswered = alternating(turns)
    room -= sum(count(content) + TEMPLATE_TOKENS for _, content in exchanges)
    spare = room - wrapping_tokens(count) - sum(count(f"{note.speaker}: {note.text}") for note in unanswered)
    entries = _entries(engine, owner, request.text, spare, {turn.event for turn in (*turns, *recorded)})
    system = system_message(
        request.system, [*(Entry(note, key=0) for note in unanswered), *entries], room + instructions, count
    )
    said = [("system", system), *exchanges, ("user", request.text)]
    messages = [{"role": role, "content": content} for role, content in said if content]
    return Messages(messages=messages, tokens=sum(count(m["content"]) + TEMPLATE_TOKENS for m in messages))


def _entries(engine: Engine, owner: Owner, query: str, room: int, shown: set[str]) -> list[Entry]:
    """The standing notes, what answers the new turn, then the rest of the context. No event is told twice."""
    if room <= 0:
        return []
    wanted = RecallRequest(query=query[: limits.QUERY_CHARACTERS], budget=min(RECALL_TOKENS, int(room * _RECALL_SHARE)))
    hits = recall.recalled(engine, owner, wanted)
    context = packed_context(engine, owner, room - hits.spent).entries
    standing = [e for e in context if e.note.part == "standing" and not shown.issuperset(e.note.sources)]
    chosen: dict[tuple[str | None, str], Entry] = {}
    for entry in (*standing, *hits.entries, *context):
        note = entry.note
        if not shown.issuperset(note.sources):
            chosen.setdefault((note.speaker, note.text), entry)
            shown = shown.union(note.sources[-1:] if note.kind == "verbatim" else ())
    return in_order_of_need(list(chosen.values()))
