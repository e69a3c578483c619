"""Asking each user's questions before compression, and after it at each point of a sweep."""

import time
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from statistics import fmean
from typing import NamedTuple

import numpy as np

from memfold_engine.engine import Engine
from memfold_engine.evaluation.marking import mark, mean, reading_of
from memfold_engine.evaluation.questions import Case, Question, Vocabulary
from memfold_engine.evaluation.reader import Reader
from memfold_engine.evaluation.report import Category, Lost, Marked, Report, Result, Target, ratio_of
from memfold_engine.evaluation.stores import copy_of, index_all, whole_history
from memfold_engine.evaluation.temporary_store import add_all, run_now, throwaway_engine
from memfold_engine.reads.context import read_context
from memfold_engine.reads.recall import read_recall
from memfold_engine.storage.users import Owner
from memfold_schemas.errors import InvalidInput
from memfold_schemas.events import DEFAULT_TENANT
from memfold_schemas.notes import Context, RecallRequest, Scope


@dataclass(frozen=True)
class Sweep:
    """Every target is tried with every number of clusters."""

    targets: Sequence[Target]
    prompt_tokens: int
    top: int | None = None
    clusters: Sequence[int | None] = (None,)
    reader: Reader | None = None


class _Answer(NamedTuple):
    quality: float
    missing: list[str]
    category: str | None
    tokens: int = 0
    seconds: float = 0


@dataclass
class _Tally:
    tokens: int = 0
    notes: list[_Answer] = field(default_factory=list)
    default: list[_Answer] = field(default_factory=list)
    context: list[_Answer] = field(default_factory=list)
    lost: list[Lost] = field(default_factory=list)
    marked: list[Marked] = field(default_factory=list)


def evaluate(cases: Iterable[Case], sweep: Sweep, on_step: Callable[[], None] = lambda: None) -> Report:
    """`cases` is iterated twice. `on_step` is called when a user's events are indexed, and after each target."""
    census = _Census()
    for case in cases:
        census.add(case.questions)
        if sweep.reader:
            sweep.reader.check_history(case)
    if census.unanswerable == census.questions:
        raise InvalidInput("every question is unanswerable, so there is no quality to measure")
    if not census.scored:
        raise InvalidInput("answer: none has a key term, such as a name or a number; give keywords")
    totals = _Totals(sweep, census.categories)
    for case in cases:
        user = _User(case, sweep)
        if user.questions or (sweep.reader and case.questions):
            totals.add(user, on_step)
    return Report(
        users=totals.users,
        questions=census.scored,
        unscored=census.questions - census.scored - census.unanswerable,
        unanswerable=census.unanswerable,
        reader_model=sweep.reader.model if sweep.reader else None,
        history=_quality(totals.history),
        prompt_budget=sweep.prompt_tokens,
        top=sweep.top,
        llm_errors=sorted(totals.llm_errors),
        results=[totals.result(target, clusters) for target, clusters in totals.tallies],
    )


@dataclass
class _Census:
    questions: int = 0
    scored: int = 0
    unanswerable: int = 0
    categories: Counter[str] = field(default_factory=Counter)

    def add(self, questions: Sequence[Question]) -> None:
        self.questions += len(questions)
        self.scored += sum(bool(question.key_terms()) for question in questions)
        self.unanswerable += sum(not question.answerable for question in questions)
        self.categories.update(question.category for question in questions if question.category)


class _User:
    def __init__(self, case: Case, sweep: Sweep) -> None:
        self.owner, self.case, self.sweep = Owner(DEFAULT_TENANT, case.user), case, sweep
        self._replies: dict[str, list[str]] = {}
        self.questions = [(question, keys) for question in case.questions if (keys := question.key_terms())]

    def read(self, text: str) -> list[_Answer]:
        vocabulary = Vocabulary(text)
        return [_answer(vocabulary, question, keys) for question, keys in self.questions]

    def replies(self, memory: str) -> list[str]:
        """The reader's answers. It reads a text once, so a context that equals the history has a ratio of 1."""
        if self.sweep.reader and memory not in self._replies:
            self._replies[memory] = self.sweep.reader.answers(self.case, memory)
        return self._replies.get(memory, [])

    def ask(self, engine: Engine, scope: Scope, clusters: int | None = None) -> list[_Answer]:
        answers = []
        for question, keys in self.questions:
            request = RecallRequest(
                query=question.question,
                budget=self.sweep.prompt_tokens,
                scope=scope,
                top=self.sweep.top,
                clusters=clusters,
            )
            started = time.perf_counter()
            recall = read_recall(engine, self.owner, request)
            seconds = time.perf_counter() - started
            answer = _answer(Vocabulary(recall.text), question, keys)
            answers.append(answer._replace(tokens=recall.tokens, seconds=seconds))
        return answers

    def lost(self, before: list[_Answer], after: list[_Answer], context: list[_Answer]) -> list[Lost]:
        return [
            Lost(
                user=self.owner.name,
                question=question.question,
                answer=question.answer,
                missing=(missing := [key for key in now.missing if key not in was.missing]),
                dropped=[key for key in missing if key in whole.missing],
                evidence=question.evidence or [],
            )
            for (question, _), was, now, whole in zip(self.questions, before, after, context, strict=True)
            if now.quality < was.quality
        ]


class _Totals:
    def __init__(self, sweep: Sweep, categories: Counter[str]) -> None:
        self.sweep, self.categories = sweep, categories
        self.users = self.tokens = 0
        self.before: list[_Answer] = []
        self.history: list[_Answer] = []
        self.tallies: dict[tuple[Target, int | None], _Tally] = defaultdict(_Tally)
        self.llm_errors: set[str] = set()

    def add(self, user: _User, on_step: Callable[[], None]) -> None:
        with throwaway_engine() as original:
            add_all(original, user.owner, user.case.events)
            index_all(original)
            history = whole_history(original, user.owner)
            tokens = original.tokenizer.count(history)
            baseline = user.replies(history)
            # These queries stay in this engine's query log, which nothing flushes and no copy inherits.
            before = user.ask(original, "events")
            original.close()
            on_step()
            for target in dict.fromkeys(self.sweep.targets):
                with copy_of(original) as engine:
                    context = self._compress(engine, user, target.tokens(tokens))
                    marked = mark(user.case, baseline, user.replies(context.text)) if baseline else []
                    self._measure(engine, user, target, context, before, marked)
                on_step()
        self.users += 1
        self.tokens += tokens
        self.before += before
        self.history += user.read(history)

    def _compress(self, engine: Engine, user: _User, budget: int) -> Context:
        if error := run_now(engine, user.owner, budget).llm_error:
            self.llm_errors.add(error)
        index_all(engine)
        return read_context(engine, user.owner, budget)

    def _measure(
        self, engine: Engine, user: _User, target: Target, context: Context, before: list[_Answer], marked: list[Marked]
    ) -> None:
        whole = user.read(context.text)
        for clusters in dict.fromkeys(self.sweep.clusters):
            tally = self.tallies[target, clusters]
            # First, so that whatever loads on first use has loaded before the recalls whose time is reported.
            after = user.ask(engine, "notes", clusters)
            tally.default += user.ask(engine, "all", clusters)
            tally.notes += after
            tally.context += whole
            tally.tokens += context.tokens
            tally.lost += user.lost(before, after, whole)
            tally.marked += marked

    def result(self, target: Target, clusters: int | None) -> Result:
        tally = self.tallies[target, clusters]
        p50, p95 = np.percentile([1000 * answer.seconds for answer in tally.default], [50, 95])
        return Result(
            target=target,
            clusters=clusters,
            tokens_before=self.tokens,
            tokens_after=tally.tokens,
            cut=1 - tally.tokens / self.tokens,
            before=_quality(self.before),
            after=_quality(tally.notes),
            ratio=ratio_of([answer.quality for answer in tally.notes], [answer.quality for answer in self.before]),
            default=_quality(tally.default),
            context=_quality(tally.context),
            prompt_tokens=fmean(answer.tokens for answer in tally.default),
            p50_ms=round(p50, 1),
            p95_ms=round(p95, 1),
            lost=tally.lost,
            categories=[self._category(name, tally) for name in sorted(self.categories)],
            reader=reading_of(tally.marked) if tally.marked else None,
            answers=tally.marked,
        )

    def _category(self, name: str, tally: _Tally) -> Category:
        def quality(answers: list[_Answer]) -> float | None:
            return mean([answer.quality for answer in answers if answer.category == name])

        return Category(
            name=name,
            questions=self.categories[name],
            before=quality(self.before),
            after=quality(tally.notes),
            default=quality(tally.default),
            context=quality(tally.context),
            reader=reading_of([one for one in tally.marked if one.category == name]) if tally.marked else None,
        )


def _answer(prompt: Vocabulary, question: Question, keys: list[str]) -> _Answer:
    missing = prompt.lacks(keys)
    return _Answer(1 - len(missing) / len(keys), missing, question.category)


def _quality(answers: Sequence[_Answer]) -> float:
    return fmean(answer.quality for answer in answers)
