"""Histories to compress: chatter on five subjects, and the ways in which apps stamp and deliver events."""

import itertools
import random
from datetime import UTC, datetime, timedelta

START = datetime(2024, 1, 8, 9, tzinfo=UTC)
SUBJECTS = {
    "football": (
        "Arsenal|Chelsea|Benfica|Ajax|Napoli|Celtic|Sevilla|Everton|Lazio|Bayern|Fulham|Torino",
        "I watched {} win the football match {}|The {} striker scored a goal {}|{} lost the league game {}|"
        "The referee gave {} a penalty {}|I think the {} goalkeeper played badly {}",
        "in the second half|after extra time|at the stadium|in the cup final|despite a red card|in the derby|"
        "from a corner kick|before the transfer window",
    ),
    "cooking": (
        "risotto|lasagne|curry|ramen|goulash|paella|stew|soup",
        "I cooked {} for dinner {}|The {} recipe tastes better {}|Simmer the {} in a pan {}",
        "with garlic and onion|with fresh basil|with more butter|with roasted peppers|with chicken stock",
    ),
    "code": (
        "parser|scheduler|compiler|cache|logger|server|router|driver",
        "I fixed a Python bug in the {} {}|The {} code throws an exception {}|I debugged the {} function {}",
        "in the unit tests|after the git merge|during the build|on the main branch|in the stack trace",
    ),
    "garden": (
        "roses|tulips|dahlias|ferns|peonies|lilies|orchids|daisies",
        "I planted {} in the garden {}|The {} need watering and compost {}|My {} are blooming in the soil {}",
        "by the greenhouse|near the hedge|in the flower bed|beside the lawn|under the oak",
    ),
    "money": (
        "bonds|shares|index funds|pensions|dividends|equities|treasuries|annuities",
        "I invested savings in {} {}|The interest rate hurts {} {}|My portfolio of {} gained value {}",
        "through the bank|despite inflation|on the stock market|after tax|with my broker",
    ),
}
STYLES = {
    "bare, at one moment": ({}, timedelta(0)),
    "named, over months": ({"speaker": "Ana"}, timedelta(days=200)),
    "by role, in a day": ({"role": "user", "conversation": "c"}, timedelta(hours=8)),
}


def about(subject, count):
    slots = [options.split("|") for options in SUBJECTS[subject]]
    texts = [f"{frame.format(thing, tail)}." for thing, frame, tail in itertools.product(*slots)]
    random.Random(0).shuffle(texts)
    return [text if at < len(texts) else f"{text[:-1]} in round {at // 50}." for at, text in _cycled(texts, count)]


def _cycled(texts, count):
    return enumerate(itertools.islice(itertools.cycle(texts), count))


def chatter(count):
    """On all five subjects in turn."""
    return [text for texts in zip(*(about(subject, count // 5) for subject in SUBJECTS), strict=True) for text in texts]


def scattered(facts, others):
    """The facts in their order, evenly among the others, and none of them among the last few."""
    texts, step = list(others), (len(others) - 6) / len(facts)
    for at, fact in reversed(list(enumerate(facts))):
        texts.insert(int(at * step), fact)
    return texts


def stamped(texts, style="named, over months"):
    """Events whose ids are their positions. In place of a text, a dict gives fields of its own."""
    fields, span = STYLES[style]
    return [
        {"id": str(at), "time": START + span * at / len(texts), **fields}
        | (text if isinstance(text, dict) else {"text": text})
        for at, text in enumerate(texts)
    ]


def sittings(*scenes, others=40):
    """The user's chatter with the scenes among it, each in a conversation of its own on its own day.

    A scene is a list of turns. A text is the user's turn, and a dict gives fields of its own.
    """
    days = scattered(list(scenes), [[text] for text in chatter(others)])
    return [
        {"id": f"{day}.{at}", "time": START + timedelta(days=2 * day, minutes=at), "conversation": str(day)}
        | {"role": "user"}
        | (turn if isinstance(turn, dict) else {"text": turn})
        for day, scene in enumerate(days)
        for at, turn in enumerate(scene)
    ]


def assistant(text):
    return {"text": text, "role": "assistant"}


def compressed(memory, events, budget, rounds=1):
    """The context after the events have been delivered and compressed in so many rounds."""
    size = max(1, -(-len(events) // rounds))
    for start in range(0, max(1, len(events)), size):
        if events:
            memory.send(events[start : start + size])
        run = memory.compress(budget)
        assert run.state == "done", run.error
    context = memory.context(budget)
    assert memory.engine.tokenizer.count(context.text) == context.tokens <= budget
    return context
