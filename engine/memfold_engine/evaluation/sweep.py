"""Asking each user's questions before compression, and after it at each point of a sweep."""

import time
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from statistics import fmean
from typing import NamedTuple

import numpy as np

from memfold_engine.engine import Engine
from memfold_engine.evaluation.questions import Case, Vocabulary
from memfold_engine.evaluation.report import Lost, Report, Result, Target, ratio_of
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


class _Answer(NamedTuple):
    quality: float
    missing: list[str]
    tokens: int = 0
    seconds: float = 0


@dataclass
class _Tally:
    tokens: int = 0
    notes: list[_Answer] = field(default_factory=list)
    default: list[_Answer] = field(default_factory=list)
    context: list[_Answer] = field(default_factory=list)
    lost: list[Lost] = field(default_factory=list)


def evaluate(cases: Sequence[Case], sweep: Sweep, on_step: Callable[[], None] = lambda: None) -> Report:
    """`on_step` is called when a user's events are indexed, and after each of their targets."""
    users = [user for case in cases if (user := _User(case, sweep)).questions]
    if not users:
        raise InvalidInput("answer: none has a key term, such as a name or a number; give keywords")
    totals = _Totals(sweep)
    for user in users:
        totals.add(user, on_step)
    return Report(
        users=len(users),
        questions=len(totals.before),
        unscored=sum(len(case.questions) for case in cases) - len(totals.before),
        history=_quality(totals.history),
        prompt_budget=sweep.prompt_tokens,
        top=sweep.top,
        llm_errors=sorted(totals.llm_errors),
        results=[totals.result(target, clusters) for target, clusters in totals.tallies],
    )


class _User:
    def __init__(self, case: Case, sweep: Sweep) -> None:
        self.owner, self.events, self.sweep = Owner(DEFAULT_TENANT, case.user), case.events, sweep
        self.questions = [(question, keys) for question in case.questions if (keys := question.key_terms())]

    def read(self, text: str) -> list[_Answer]:
        vocabulary = Vocabulary(text)
        return [_answer(vocabulary, keys) for _, keys in self.questions]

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
            answers.append(_answer(Vocabulary(recall.text), keys)._replace(tokens=recall.tokens, seconds=seconds))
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
    def __init__(self, sweep: Sweep) -> None:
        self.sweep = sweep
        self.tokens = 0
        self.before: list[_Answer] = []
        self.history: list[_Answer] = []
        self.tallies: dict[tuple[Target, int | None], _Tally] = defaultdict(_Tally)
        self.llm_errors: set[str] = set()

    def add(self, user: _User, on_step: Callable[[], None]) -> None:
        with throwaway_engine() as original:
            add_all(original, user.owner, user.events)
            index_all(original)
            history = whole_history(original, user.owner)
            tokens = original.tokenizer.count(history)
            # These queries stay in this engine's query log, which nothing flushes and no copy inherits.
            before = user.ask(original, "events")
            original.close()
            on_step()
            for target in dict.fromkeys(self.sweep.targets):
                with copy_of(original) as engine:
                    self._measure(engine, user, target, self._compress(engine, user, target.tokens(tokens)), before)
                on_step()
        self.tokens += tokens
        self.before += before
        self.history += user.read(history)

    def _compress(self, engine: Engine, user: _User, budget: int) -> Context:
        if error := run_now(engine, user.owner, budget).llm_error:
            self.llm_errors.add(error)
        index_all(engine)
        return read_context(engine, user.owner, budget)

    def _measure(self, engine: Engine, user: _User, target: Target, context: Context, before: list[_Answer]) -> None:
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
        )


def _answer(prompt: Vocabulary, keys: list[str]) -> _Answer:
    missing = prompt.lacks(keys)
    return _Answer(1 - len(missing) / len(keys), missing)


def _quality(answers: Sequence[_Answer]) -> float:
    return fmean(answer.quality for answer in answers)
