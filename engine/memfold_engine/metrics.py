"""Every metric that a process counts. No label names a user. Gauges are read from SQL, in the server."""

from prometheus_client import Counter, Histogram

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
REQUESTS = Histogram("memfold_request_seconds", "Time to answer over HTTP.", ["route", "status"], buckets=_QUICK)
