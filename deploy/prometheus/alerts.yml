# Every server reports the same gauges, read from SQL, so they are combined with max or min and never summed.
groups:
  - name: memfold-components
    rules:
      - alert: MemfoldServerDown
        expr: absent(up{job="memfold-server"} == 1)
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: No server answers Prometheus.
          action: Read the server's log. If it is running, check that Prometheus has the current MEMFOLD_API_KEY.

      - alert: MemfoldWorkerDown
        expr: up{job="memfold-worker"} == 0 or absent(up{job="memfold-worker"})
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: A worker does not answer Prometheus, or none was found.
          action: Read the worker's log, and see whether it was killed for lack of memory.

      - alert: MemfoldPipelineStopped
        expr: min by (component) (memfold_component_up{component=~"database|redis|workers"}) == 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "No versions are made, because of this component: {{ $labels.component }}."
          action: Run `memfold status`, which gives the error or the missing role, and bring that part back.

      - alert: MemfoldComponentFailing
        expr: min by (component) (memfold_component_up{component!~"database|redis|workers"}) == 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "The {{ $labels.component }} is failing. Writes and contexts go on."
          action: Run `memfold status` for the error, and bring it back. The pipeline then catches up by itself.

  - name: memfold-pipeline
    rules:
      - alert: MemfoldIntakeStuck
        expr: max(memfold_stream_entries) > 0 unless sum(rate(memfold_intake_lag_seconds_count[5m])) > 0
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: Entries wait in the stream, and none is being stored.
          action: Check that a worker has the intake role, and read its log. A full Redis will refuse new events.

      - alert: MemfoldIntakeSlow
        expr: histogram_quantile(0.95, sum by (le) (rate(memfold_intake_lag_seconds_bucket[5m]))) > 30
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: Events take over 30 seconds from the stream to SQL.
          action: Add workers, or, if the intake stage itself is slow, look at the database's load.

      - alert: MemfoldRunsWaiting
        expr: max(memfold_oldest_due_seconds) > 300
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: A user has waited over five minutes for a run.
          action: Add workers, or, if the llm stage takes most of the time, LLM capacity.

      - alert: MemfoldRunsFailed
        expr: max(memfold_runs_last_hour{state="failed"}) > 0
        labels: {severity: warning}
        annotations:
          summary: A run used up its attempts in the last hour. That user's old version is served.
          action: Run `memfold status` for the error. Once it is fixed, the run is tried again by itself.

      - alert: MemfoldIndexBehind
        expr: max(memfold_oldest_unindexed_seconds) > 300
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: The index is over five minutes behind SQL, so recall scans more.
          action: Check the index and the embedder in `memfold status`. If both work, add workers.

      - alert: MemfoldDeadLetters
        expr: max(memfold_dead_letters) > 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: Stream entries could not become events.
          action: Run `memfold dead-letters list`, fix the producer, then replay or discard them.

      - alert: MemfoldEventsSetAside
        expr: max(memfold_events_set_aside) > 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: Some events crash runs, and are left out of versions.
          action: List them as docs/operations.md shows. Erase them, or fix the cause and run `memfold reindex`.

  - name: memfold-llm
    rules:
      - alert: MemfoldLlmCallsFailing
        expr: sum(increase(memfold_llm_calls_total{outcome!="answered"}[30m])) >= 3
        labels: {severity: warning}
        annotations:
          summary: Calls to the LLM fail, and extracts take its place.
          action: Read the llm_failed lines in the workers' log. For timeouts, lower MEMFOLD_LLM_CONCURRENCY.

      - alert: MemfoldLlmRepliesRefused
        expr: |
          sum(increase(memfold_llm_replies_refused_total[1h]))
            / (sum(increase(memfold_llm_calls_total{outcome="answered"}[1h])) >= 20) > 0.2
        labels: {severity: warning}
        annotations:
          summary: Over a fifth of the LLM's replies cannot be read.
          action: See the reasons on the dashboard. Check that the server supports JSON schemas and thinking is off.

      - alert: MemfoldLlmNotesRefused
        expr: |
          sum(increase(memfold_llm_notes_total{outcome!="accepted"}[1h]))
            / (sum(increase(memfold_llm_notes_total[1h])) >= 50) > 0.5
        labels: {severity: warning}
        annotations:
          summary: Over half of the LLM's notes fail their checks, so its tokens buy little.
          action: See the reasons on the dashboard, and try a stronger model.

  - name: memfold-api
    rules:
      - alert: MemfoldRequestsFailing
        expr: |
          sum by (route) (rate(memfold_request_seconds_count{status=~"5.."}[5m]))
            / sum by (route) (rate(memfold_request_seconds_count[5m])) > 0.05
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "Over 5% of requests to {{ $labels.route }} fail."
          action: Read the request_failed lines in the server's log.

      - alert: MemfoldReadsSlow
        expr: |
          histogram_quantile(
            0.95, sum by (route, le) (rate(memfold_request_seconds_bucket{route=~"context|recall"}[5m]))
          ) > 1
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "Over 5% of requests to {{ $labels.route }} take more than a second."
          action: If recalls are scanning SQL, bring the index back. Otherwise give the server or the database more CPU.
