"""Reading a recall's query: the days that it names, and its meaning to the embedder."""

from weakref import WeakKeyDictionary

from memfold_engine.engine import Engine
from memfold_engine.recall import days
from memfold_engine.recall.noise import gibberish_like, meaning_of
from memfold_engine.recall.query import Meaning, Query
from memfold_engine.storage.columns import now
from memfold_engine.storage.coverage import Coverage
from memfold_engine.storage.days import first_and_last
from memfold_engine.text.detection import language_of
from memfold_engine.values import Vector

# Each engine's vector of each script's gibberish, after the probe of the model that made it.
_GIBBERISH: WeakKeyDictionary[Engine, dict[str, tuple[Vector, Vector]]] = WeakKeyDictionary()


def read_query(engine: Engine, user: Coverage, text: str) -> Query:
    """The user's UTC offset is that of their latest event."""
    language = language_of(text)
    mentions = days.mentions(text, language)
    query = Query(days.without_relative(text, mentions), language, days.asks_about_the_present(text))
    if mentions:
        with engine.database.read() as connection:
            ends = first_and_last(connection, user.id)
        if ends:
            query.zone = ends[-1].tzinfo
            history = days.Span(ends[0].date(), ends[-1].date())
            query.days = days.spans(mentions, now().astimezone(query.zone).date(), history)
    return query


def read_meaning(engine: Engine, user: Coverage, text: str) -> Meaning:
    vector = engine.embedder.embed([text])[0]
    engine.check_stored_model(user.model)
    gibberish, known, probe = gibberish_like(text), _GIBBERISH.setdefault(engine, {}), engine.model.probe
    if probe.shape != vector.shape:
        # The endpoint's model was swapped before any vector was stored.
        probe = engine.probe_model().probe
    if gibberish not in known or known[gibberish][0] is not probe:
        known[gibberish] = probe, engine.embedder.embed([gibberish])[0]
    return meaning_of(vector, known[gibberish][1], probe)
