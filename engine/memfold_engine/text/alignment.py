"""Finding where the words of a shortened text stand in the text that it came from."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from itertools import accumulate, islice

import regex

from memfold_engine.text.words import UNSPACED

_WORD = regex.compile(rf"{UNSPACED.pattern}\p{{M}}*|[\w--{UNSPACED.pattern}]+|\p{{So}}", regex.V1)
_PUNCTUATION_AFTER, _PUNCTUATION_BEFORE = regex.compile(r"[^\w\s\p{So}]*"), regex.compile(r"(?r)[^\w\s\p{So}]*")
# Shortening drops at most this many words in a row, such as a lead-in or the address of a link.
_LONGEST_GAP = 20
_MOST_TRIED = 30
# Shortening may also change a word, as "such an" becomes "a".
_LEAST_FOUND = 0.7


class Wording:
    """A text as a list of words. In a script without spaces, each character counts as a word."""

    def __init__(self, text: str) -> None:
        found = list(_WORD.finditer(text))
        self.text = text
        self.words = [word[0].casefold() for word in found]
        self._spans = [word.span() for word in found]

    def find(self, piece: str, shortened: bool = True) -> Sequence[int]:
        """Return the places of the piece's words. With `shortened`, other words may stand between them."""
        wanted = Wording(piece).words
        if not wanted:
            return ()
        tried: list[Sequence[int]] = list(islice(self._exact(wanted), _MOST_TRIED))
        if shortened and not any(self._loose_ends(places) == 0 for places in tried):
            tried += [places for places in self._with_gaps(wanted) if len(places) >= _LEAST_FOUND * len(wanted)]
        return min(tried, key=lambda own: (-len(own), self._loose_ends(own), own[-1] - own[0]), default=())

    def spans(self, places: Iterable[int], punctuation: bool = False) -> list[tuple[int, int]]:
        """Return the runs of these words as spans of the text. `punctuation` adds the marks that touch a run."""
        chosen = set(places)
        firsts = sorted(place for place in chosen if place - 1 not in chosen)
        lasts = sorted(place for place in chosen if place + 1 not in chosen)
        runs = [(self._spans[first][0], self._spans[last][1]) for first, last in zip(firsts, lasts, strict=True)]
        return [self._with_punctuation(*run) for run in runs] if punctuation else runs

    def _with_punctuation(self, start: int, end: int) -> tuple[int, int]:
        before, after = _PUNCTUATION_BEFORE.match(self.text, 0, start), _PUNCTUATION_AFTER.match(self.text, end)
        assert before and after
        # Marks that also touch the word before, as a full stop does in Chinese, belong to that word.
        opens = before.start() == 0 or self.text[before.start() - 1].isspace()
        return before.start() if opens else start, after.end()

    @cached_property
    def _joined(self) -> tuple[str, dict[int, int]]:
        """The words between spaces, and the place of each word by the offset of the space before it."""
        offsets = accumulate((len(word) + 1 for word in self.words), initial=0)
        return f" {' '.join(self.words)} ", {offset: place for place, offset in enumerate(offsets)}

    @cached_property
    def _places(self) -> dict[str, list[int]]:
        places = defaultdict(list)
        for place, word in enumerate(self.words):
            places[word].append(place)
        return dict(places)

    def _exact(self, wanted: Sequence[str]) -> Iterator[range]:
        (joined, place_at), sought, offset = self._joined, f" {' '.join(wanted)} ", -1
        while (offset := joined.find(sought, offset + 1)) >= 0:
            yield range(place_at[offset], place_at[offset] + len(wanted))

    def _with_gaps(self, wanted: Sequence[str]) -> Iterator[list[int]]:
        """Follow the piece both ways from each place of its rarest word."""
        present = [at for at, word in enumerate(wanted) if word in self._places]
        if present:
            at = min(present, key=lambda at: len(self._places[wanted[at]]))
            for anchor in self._places[wanted[at]][:_MOST_TRIED]:
                before = list(self._follow(wanted[:at][::-1], anchor, -1))
                yield [*reversed(before), anchor, *self._follow(wanted[at + 1 :], anchor, 1)]

    def _follow(self, wanted: Sequence[str], place: int, step: int) -> Iterator[int]:
        for word, following in zip(wanted, [*wanted[1:], None], strict=False):
            found = self._next(word, place, step)
            # A word that shortening wrote must not be taken for a later one, past the word that follows it.
            skips = (
                found is not None and found != place + step and following and self._next(following, found, step) is None
            )
            if found is not None and not skips:
                yield (place := found)

    def _next(self, word: str, place: int, step: int) -> int | None:
        near = range(place + step, place + step * (_LONGEST_GAP + 2), step)
        return next((at for at in near if 0 <= at < len(self.words) and self.words[at] == word), None)

    def _loose_ends(self, places: Sequence[int]) -> int:
        """Count the ends that stand in the middle of a clause. A piece more likely came from a whole one."""
        gaps = (after for after in (places[0], places[-1] + 1) if 0 < after < len(self.words))
        return sum(self.text[self._spans[after - 1][1] : self._spans[after][0]] in ("", " ") for after in gaps)
