"""A language as one value: its word classes, its cues, and the functions that reword it."""

import re
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime

from memfold_engine.text.calendar import Calendar
from memfold_schemas.notes import Period

Words = frozenset[str]
"""Words as `words.normalise` spells them: in lower case, without accents."""
Pattern = re.Pattern[str]
WriteDate = Callable[[datetime, Period], str]

NEVER = re.compile(r"\A(?!)")


class Cue:
    """A pattern in lower case. Lowering the text instead of ignoring case makes a search three times as fast."""

    def __init__(self, anywhere: str = "", whole: Sequence[str] = ()) -> None:
        self.anywhere, self.whole = anywhere, whole
        bounded = rf"\b(?=\w)(?:{'|'.join(whole)})\b" if whole else ""
        self.pattern = re.compile("|".join(filter(None, (anywhere, bounded))) or NEVER.pattern)

    def search(self, text: str) -> bool:
        return self.pattern.search(text.lower()) is not None


NO_CUE = Cue()


def any_of(*phrases: str) -> Cue:
    """A cue that matches whole words or phrases. For a stem, or a script without spaces, use `Cue` itself."""
    return Cue(whole=phrases)


def word_set(text: str) -> Words:
    return frozenset(text.split())


@dataclass(frozen=True, eq=False)
class Language:
    """With the defaults, no word has a class, no cue matches and no sentence is reworded."""

    code: str = "und"
    """The ISO 639 code, which also chooses the word frequencies and the rules for splitting sentences."""

    calendar: Calendar = field(default_factory=Calendar)

    # Word classes.
    first_person: Words = frozenset()
    second_person: Words = frozenset()
    third_person: Words = frozenset()
    own_possessives: Words = frozenset()
    demonstratives: Words = frozenset()
    before_nouns: Words = frozenset()
    """Articles, possessives and the like, which show that a noun follows."""
    vague_words: Words = frozenset()
    """Words that fit any subject, so they name none. A single character stands for each word that it starts or ends."""
    negations: Words = frozenset()
    function_words: Words = frozenset()
    small_talk: Words = frozenset()
    yes_words: Words = frozenset()
    number_words: Mapping[str, str] = field(default_factory=dict)
    """Each spelt number with its digits."""
    unfinished: Words = frozenset()
    """A line that ends in one of these words goes on in the next line."""
    weak_endings: Words = frozenset()
    """A word with one of these endings tells less than its rarity suggests."""

    # Cues, which are looked for anywhere in a statement.
    negation: Cue = NO_CUE
    """A negation that is not a word of its own, as in a script without spaces."""
    relative_time: Cue = NO_CUE
    change: Cue = NO_CUE
    forget: Cue = NO_CUE
    """A request to forget something, but not "don't forget"."""
    vital: Cue = NO_CUE
    """A fact that it can do harm to forget, such as an allergy."""
    lasting: Cue = NO_CUE
    happened: Cue = NO_CUE
    hypothetical: Cue = NO_CUE

    # Patterns that tie a statement to its neighbours. The English folder has an example of each.
    refers_back: Pattern = NEVER
    follows_on: Pattern = NEVER
    retraction: Pattern = NEVER
    identifying_number: Pattern = NEVER

    # Patterns for questions and their short answers.
    yes_or_no: Pattern = NEVER
    open_question: Pattern = NEVER
    yes_or_no_question: Pattern = NEVER
    invites_a_value: Pattern = NEVER
    points_at_a_value: Pattern = NEVER

    # What the checks of the LLM's items look for.
    roles: Words = frozenset()
    """Search terms by which an item may call a speaker who has no name."""
    loose_numbers: Mapping[str, str] = field(default_factory=dict)
    """Words that an item may write as digits, but that too often mean something else to count as numbers."""
    number_scales: Mapping[str, int] = field(default_factory=dict)
    """Words that multiply the number before them."""
    number_links: Words = frozenset()
    """Words that can stand inside a spelt number."""
    name_endings: Mapping[str, str] = field(default_factory=dict)
    """For each pronoun that a name can replace, the ending that the name then takes."""
    instruction: Pattern = NEVER
    flourish: Pattern = NEVER
    someone_else: Pattern = NEVER

    # Functions that read a sentence.
    is_certain: Callable[[str], bool] = lambda _sentence: False
    """Whether a sentence is beyond doubt in this language. Only such a sentence is shortened."""
    slots: Callable[[str], set[str]] = lambda _sentence: set()
    """The things that a sentence states and that a person has one of at a time, such as a home."""
    things_in: Callable[[str], Words] = lambda _sentence: frozenset()
    """The terms that a sentence is about. A sentence with none is never taken for a paraphrase."""
    says_all_of: Callable[[str, str], bool] = lambda _full, _other: False

    # Functions that reword a sentence.
    clauses: Callable[[str], list[str]] = lambda sentence: [sentence]
    shorten: Callable[[str], str] = lambda clause: clause
    without_greeting: Callable[[str, Collection[str]], str] = lambda sentence, _listeners: sentence
    resolve_dates: Callable[[str, datetime, WriteDate], str] = lambda text, _said, _write: text
