"""How much each term of a statement tells: its rarity in the language, in the history, and in the exchange."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

from memfold_engine.compression.candidates import Candidate
from memfold_engine.text.caches import text_cache
from memfold_engine.text.claims import claim_of
from memfold_engine.text.frequencies import zipf
from memfold_engine.text.language import Language
from memfold_engine.text.words import UNSPACED, terms, terms_of_word, words
from memfold_engine.values import Passage

_NAME, _NUMBER = 3.0, 5.0
# A word repeated from the turn before is an echo. A word that the next turn takes up was news.
_ECHOED, _TAKEN_UP = 0.6, 1.6
_EPISODE_EVENTS = 64
_PAIR = 1.5


def rarity_in_history(passages: Sequence[Passage]) -> dict[str, float]:
    """A word that recurs in one sitting is its subject. A word that comes up in every sitting is habit."""
    uses: Counter[str] = Counter()
    episodes: dict[object, set[str]] = defaultdict(set)
    for passage in passages:
        said = claim_of(passage.text).terms
        uses.update(said)
        episodes[passage.conversation, passage.time.date(), passage.seq // _EPISODE_EVENTS] |= said
    spread = Counter(term for said in episodes.values() for term in said if not term.isdigit())
    rarity = {term: min(uses[term], 6 * sittings) ** 0.25 / sittings**0.6 for term, sittings in spread.items()}
    # The names of those who do most of the talking are mostly forms of address.
    turns = Counter(passage.speaker for passage in passages)
    names = (term for speaker, count in turns.items() if count >= len(passages) / 10 for term in terms(speaker or ""))
    return rarity | dict.fromkeys(names, 0.05)


def term_weights(
    candidate: Candidate, in_history: dict[str, float], before: Passage | None, reply: Passage | None
) -> dict[str, float]:
    """`before` and `reply` are another speaker's turns on each side of the candidate's."""
    # An assistant takes up everything, so its reply tells nothing.
    among_people = reply and not (reply.is_machine or candidate.passage.is_machine)
    taken_up = claim_of(reply.text).terms if reply and among_people else ()
    heard = claim_of(before.text).terms if before and candidate.form != "answer" else ()
    return {
        term: rarity * in_history.get(term, 1) * (_ECHOED if term in heard else _TAKEN_UP if term in taken_up else 1)
        for term, rarity in _rarity_in_language(candidate)
    }


def _rarity_in_language(candidate: Candidate) -> Iterator[tuple[str, float]]:
    names, language = candidate.claim.names, candidate.language
    for word in words(candidate.said):
        if not word.isascii() and UNSPACED.match(word):
            # Its terms are single characters and pairs of them, and the pairs already count every character.
            yield from ((term, _PAIR) for term in terms_of_word(word) if len(term) > 1 or len(word) == 1)
        else:
            rarity = _word_rarity(word, language)
            yield from ((term, rarity * (_NAME if term in names else 1)) for term in terms_of_word(word))


@text_cache(100_000)
def _word_rarity(word: str, language: Language) -> float:
    if word[0].isdigit() or word in language.number_words:
        return _NUMBER
    if not word[0].isalpha():
        return 0.1
    # Capped, because the rarest words are as often slang or typos as facts.
    rarity = math.pow(1.6, 6 - max(3.7, zipf(word, language)))
    return rarity * (0.5 if word in language.small_talk else 0.8 if word.endswith(tuple(language.weak_endings)) else 1)
