"""Every metric that a process counts. No label names a user. Gauges are read from SQL, in the server."""

from itertools import product
from typing import get_args

from prometheus_client import Counter, Histogram, disable_created_metrics

from memfold_engine.compression.llm.checks import CHECKS
from memfold_schemas.versions import Trigger

# By default the library adds a `_created` series for each series, and nothing here reads those.
disable_created_metrics()  # type: ignore[no-untyped-call]

_QUICK = (0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 10)
_SLOW = (0.01, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60, 120, 300, 900)

EVENTS = Counter("memfold_events", "Events offered, by what became of them.", ["outcome"])
INTAKE_LAG = Histogram("memfold_intake_lag_seconds", "From XADD to the SQL commit, oldest of a batch.", buckets=_SLOW)
RUNS = Counter("memfold_runs", "Attempts at a run that ended.", ["trigger", "outcome"])
STAGE = Histogram("memfold_stage_seconds", "Time in each stage of the pipeline.", ["stage"], buckets=_SLOW)
TOKENS = Counter("memfold_version_tokens", "Tokens of history and of the version, summed over runs.", ["side"])
LLM_CALLS = Counter("memfold_llm_calls", "Requests to the LLM.", ["outcome"])
LLM_TOKENS = Counter("memfold_llm_tokens", "Tokens that the LLM read and wrote.", ["direction"])
LLM_NOTES = Counter("memfold_llm_notes", "Notes that the LLM wrote: accepted, or why refused.", ["outcome"])
LLM_REPLIES_REFUSED = Counter("memfold_llm_replies_refused", "Whole replies that extracts replaced.", ["reason"])
INDEX_SYNCS = Counter("memfold_index_syncs", "Attempts to bring a user's index up to date.", ["outcome"])
RECALL_SCANS = Counter("memfold_recall_scans", "Recalls that read SQL alone, the index or the embedder having failed.")
ERASURES = Counter("memfold_erasures", "Erasures, by what was named.", ["scope"])
CHATS = Counter("memfold_chats", "Chats through the proxy, by whether the memory was added.", ["memory"])
CHAT_RECORDS = Counter("memfold_chat_records", "Exchanges that the proxy tried to record.", ["outcome"])
REQUESTS = Histogram("memfold_request_seconds", "Time to answer over HTTP.", ["route", "status"], buckets=_QUICK)


def _start_at_zero(metric: Counter | Histogram, *values_of_each_label: tuple[str, ...]) -> None:
    """Create each series at zero. Prometheus's `rate` misses the first failure if a series first appears at 1."""
    for values in product(*values_of_each_label):
        metric.labels(*values)


_start_at_zero(EVENTS, ("accepted", "duplicate", "conflict", "erased"))
_start_at_zero(RUNS, get_args(Trigger), ("done", "retried", "failed", "overtaken"))
_start_at_zero(STAGE, ("intake", "embed", "cluster", "llm", "select", "commit", "index"))
_start_at_zero(TOKENS, ("before", "after"))
_start_at_zero(LLM_CALLS, ("answered", "unavailable", "misconfigured"))
_start_at_zero(LLM_TOKENS, ("input", "output"))
_start_at_zero(LLM_NOTES, ("accepted", "unknown_source", "spans_months", "judge", *CHECKS))
_start_at_zero(LLM_REPLIES_REFUSED, ("cut_off", "empty", "not_json", "wrong_shape", "repetition", "too_long"))
_start_at_zero(INDEX_SYNCS, ("done", "failed"))
_start_at_zero(ERASURES, ("event", "conversation", "user"))
_start_at_zero(CHATS, ("added", "no-user", "unreadable", "unavailable"))
_start_at_zero(CHAT_RECORDS, ("recorded", "repeated", "erased", "failed"))
# Only the busy routes start at zero, because each pair of labels adds fifteen series.
_start_at_zero(REQUESTS, ("add_events", "context", "recall"), ("200", "500", "503"))
