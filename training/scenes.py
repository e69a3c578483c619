"""Reading the labelled scenes, and laying them out as histories. README.md beside this file has their format."""

import random
import re
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from itertools import groupby
from pathlib import Path

from memfold_engine.values import Passage, passage_key

FOLDER, SITUATIONS = Path(__file__).with_name("scenes"), Path(__file__).with_name("situations")
_LINE = re.compile(r"(\d+) ([uatpq+]) ([012])((?: [sdcxfiy](?:>\d+)?)*)(?: @(\w+))? \| (.+)")
_VOICES = {
    "u": ("user", "user"),
    "a": ("assistant", "assistant"),
    "t": ("tool", "tool"),
    "p": ("P", None),
    "q": ("Q", None),
}
_START = datetime(2025, 1, 1, tzinfo=UTC)


@dataclass(eq=False)
class Line:
    scene: int
    number: int
    who: str
    turn: int
    sitting: int
    worth: int
    tags: set[tuple[str, int]]
    """Each with the number of the line that it points at, or 0."""
    area: str | None
    """The area of life in which it tells the speaker's situation."""
    text: str

    def has(self, tag):
        return any(own == tag for own, _ in self.tags)

    def points(self, tag, other):
        return self.scene == other.scene and (tag, other.number) in self.tags


@dataclass(eq=False)
class Scene:
    number: int
    language: str
    lines: list[Line]

    def turns(self):
        return [list(lines) for _, lines in groupby(self.lines, key=lambda line: line.turn)]


def text_of(turn):
    return " ".join(line.text for line in turn)


def read_scenes():
    blocks = (
        block for file in sorted(FOLDER.glob("*.txt")) for block in f"\n{file.read_text('utf-8')}".split("\n# ")[1:]
    )
    return [_scene(number, block.strip().splitlines()) for number, block in enumerate(blocks)]


def read_situations():
    """The sentences that are labelled only with an area of life, each as a turn of its own."""
    rows = [row for file in sorted(SITUATIONS.glob("*.txt")) for row in file.read_text("utf-8").splitlines()]
    return [
        (Passage(0, "", text, _START, *_VOICES["u"]), [Line(number, 1, "u", 1, 0, 2, set(), area, text)])
        for number, (area, text) in enumerate(row.split(" | ", 1) for row in rows)
    ]


def _scene(number, rows):
    lines, who, turn, sitting = [], "u", 0, 0
    for row in filter(str.strip, rows[1:]):
        if row == "~":
            sitting += 1
            continue
        if not (found := _LINE.fullmatch(row)):
            raise ValueError(f"not a labelled line: {row}")
        if found[2] != "+":
            who, turn = found[2], turn + 1
        tags = {(tag[0], int(tag[2:] or 0)) for tag in found[4].split()}
        lines.append(Line(number, int(found[1]), who, turn, sitting, int(found[3]), tags, found[5], found[6].strip()))
    return Scene(number, rows[0].strip(), lines)


def histories(scenes, seed):
    """Scenes dealt into histories of many sizes, most in one language, as lists of a passage with its lines."""
    chance = random.Random(seed)
    dealt = sorted(scenes, key=lambda scene: (scene.language if chance.random() < 0.85 else "", chance.random()))
    while dealt:
        size = chance.choice((3, 12, 25, 25, 50))
        yield _history(dealt[:size], chance)
        del dealt[:size]


def _history(scenes, chance):
    dated = []
    for scene in scenes:
        days = sorted(chance.sample(range(1000), scene.lines[-1].sitting + 1))
        dated += [(days[turn[0].sitting], scene.number, turn[0].turn, turn) for turn in scene.turns()]
    history = []
    for seq, (day, scene, _, turn) in enumerate(sorted(dated, key=lambda row: row[:3]), 1):
        time = _START + timedelta(days=2 * day, seconds=seq)
        passage = Passage(
            passage_key(seq), str(seq), text_of(turn), time, *_VOICES[turn[0].who], str(scene), previous=seq - 1
        )
        history.append((passage, turn))
    return history
