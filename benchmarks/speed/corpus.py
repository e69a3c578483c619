"""Seeded chat of any length. The sentences are nonsense, but their lengths and word frequencies are a chat's."""

import random
from datetime import UTC, datetime, timedelta
from functools import cache
from itertools import accumulate

import wordfreq

FRAMES = (
    "I {verb} the {word} {word} with {name} last week.",
    "My {word} is {word} and the {word} cost {number} euros.",
    "We {verb} a {word} in {name}, and it was really {word}.",
    "How was the {word} {word}?",
    "That sounds great, I hope your {word} goes well!",
    "I am thinking about {word} for the {word} {word}.",
    "{name} has a {word} that I {verb} on the {word}.",
)
VERBS = "bought visited fixed cooked sold found painted watched booked planted finished started".split()
START = datetime(2020, 1, 1, 9, tzinfo=UTC)
TURNS_A_DAY = 20


@cache
def _vocabulary():
    words = [word for word in wordfreq.top_n_list("en", 12_000)[300:] if word.isalpha() and len(word) > 3]
    return words, list(accumulate(1 / (rank + 30) for rank in range(len(words))))


class _Blanks(dict):
    def __init__(self, rng):
        self.rng = rng

    def __missing__(self, kind):
        words, weights = _vocabulary()
        if kind == "word":
            return self.rng.choices(words, cum_weights=weights)[0]
        if kind == "name":
            return self.rng.choice(words[-500:]).title()
        return self.rng.choice(VERBS) if kind == "verb" else self.rng.randrange(5, 900)


def events(count, user="ana", start=0):
    """Events `start` to `start + count` of the user's history: about 30 tokens each, 20 a day."""
    made = []
    for number in range(start, start + count):
        rng = random.Random(f"{user} {number}")
        day, turn = divmod(number, TURNS_A_DAY)
        text = " ".join(frame.format_map(_Blanks(rng)) for frame in rng.sample(FRAMES, rng.randint(1, 4)))
        time = (START + timedelta(days=day, minutes=turn)).isoformat()
        fields = {"time": time, "speaker": ("Ana", "Ben")[number % 2], "conversation": f"c{day}"}
        made.append({"user": user, "id": f"e{number}", "text": text} | fields)
    return made


def queries(count):
    rng = random.Random(0)
    return ["What did Ana say about the {word} {word} in {name}?".format_map(_Blanks(rng)) for _ in range(count)]
