# promtool test rules tests/deploy/alert_cases.yml
rule_files: [../../deploy/prometheus/alerts.yml]
evaluation_interval: 1m

tests:
  - name: a busy, healthy stack raises nothing
    interval: 1m
    input_series:
      - {series: 'up{job="memfold-server"}', values: 1x70}
      - {series: 'up{job="memfold-worker"}', values: 1x70}
      - {series: 'memfold_component_up{component="database"}', values: 1x70}
      - {series: 'memfold_component_up{component="llm"}', values: 1x70}
      - {series: 'memfold_stream_entries', values: 40x70}
      - {series: 'memfold_intake_lag_seconds_count', values: 0+100x70}
      - {series: 'memfold_intake_lag_seconds_bucket{le="30"}', values: 0+99x70}
      - {series: 'memfold_intake_lag_seconds_bucket{le="60"}', values: 0+100x70}
      - {series: 'memfold_intake_lag_seconds_bucket{le="+Inf"}', values: 0+100x70}
      - {series: 'memfold_oldest_due_seconds', values: 20x70}
      - {series: 'memfold_oldest_unindexed_seconds', values: 20x70}
      - {series: 'memfold_runs_last_hour{state="done"}', values: 9x70}
      - {series: 'memfold_runs_last_hour{state="failed"}', values: 0x70}
      - {series: 'memfold_dead_letters', values: 0x70}
      - {series: 'memfold_events_set_aside', values: 0x70}
      - {series: 'memfold_llm_calls_total{outcome="answered"}', values: 0+10x70}
      - {series: 'memfold_llm_calls_total{outcome="unavailable"}', values: 0x50 1x20}
      - {series: 'memfold_llm_replies_refused_total', values: 0+1x70}
      - {series: 'memfold_llm_notes_total{outcome="accepted"}', values: 0+30x70}
      - {series: 'memfold_llm_notes_total{outcome="number"}', values: 0+10x70}
      - {series: 'memfold_request_seconds_count{route="recall", status="200"}', values: 0+99x70}
      - {series: 'memfold_request_seconds_count{route="recall", status="503"}', values: 0+1x70}
      - {series: 'memfold_request_seconds_bucket{route="recall", le="1"}', values: 0+99x70}
      - {series: 'memfold_request_seconds_bucket{route="recall", le="2.5"}', values: 0+100x70}
      - {series: 'memfold_request_seconds_bucket{route="recall", le="+Inf"}', values: 0+100x70}
    promql_expr_test:
      - {eval_time: 65m, expr: ALERTS, exp_samples: []}

  - name: a restart of the server is quiet, and an outage is not
    interval: 1m
    input_series:
      - {series: 'up{job="memfold-server"}', values: 1 0 1 1 0x9}
    promql_expr_test:
      - eval_time: 2m
        expr: count by (alertname) (ALERTS{alertname="MemfoldServerDown", alertstate="firing"})
        exp_samples: []
      - eval_time: 7m
        expr: count by (alertname) (ALERTS{alertname="MemfoldServerDown", alertstate="firing"})
        exp_samples: [{labels: '{alertname="MemfoldServerDown"}', value: 1}]

  - name: workers that vanish from DNS are missed
    interval: 1m
    input_series:
      - {series: 'up{job="memfold-worker"}', values: 1 1 stale}
    promql_expr_test:
      - eval_time: 4m
        expr: count by (alertname) (ALERTS{alertname="MemfoldWorkerDown", alertstate="firing"})
        exp_samples: []
      - eval_time: 8m
        expr: count by (alertname) (ALERTS{alertname="MemfoldWorkerDown", alertstate="firing"})
        exp_samples: [{labels: '{alertname="MemfoldWorkerDown"}', value: 1}]

  - name: one worker of two is down
    interval: 1m
    input_series:
      - {series: 'up{job="memfold-worker", instance="a"}', values: 1x9}
      - {series: 'up{job="memfold-worker", instance="b"}', values: 0x9}
    promql_expr_test:
      - eval_time: 6m
        expr: count by (alertname) (ALERTS{alertname="MemfoldWorkerDown", alertstate="firing"})
        exp_samples: [{labels: '{alertname="MemfoldWorkerDown"}', value: 1}]

  - name: Redis stops the pipeline, and the LLM does not
    interval: 1m
    input_series:
      - {series: 'memfold_component_up{component="redis"}', values: 0x9}
      - {series: 'memfold_component_up{component="llm"}', values: 0x9}
    promql_expr_test:
      - eval_time: 6m
        expr: count by (alertname, component) (ALERTS{alertname="MemfoldPipelineStopped", alertstate="firing"})
        exp_samples: [{labels: '{alertname="MemfoldPipelineStopped", component="redis"}', value: 1}]
      - eval_time: 6m
        expr: count by (alertname, component) (ALERTS{alertname="MemfoldComponentFailing", alertstate="firing"})
        exp_samples: [{labels: '{alertname="MemfoldComponentFailing", component="llm"}', value: 1}]

  - name: intake stops while entries arrive
    interval: 1m
    input_series:
      - {series: 'memfold_stream_entries', values: 1+50x20}
      - {series: 'memfold_intake_lag_seconds_count', values: 0+10x5 50x15}
    promql_expr_test:
      - eval_time: 8m
        expr: count by (alertname) (ALERTS{alertname="MemfoldIntakeStuck", alertstate="firing"})
        exp_samples: []
      - eval_time: 18m
        expr: count by (alertname) (ALERTS{alertname="MemfoldIntakeStuck", alertstate="firing"})
        exp_samples: [{labels: '{alertname="MemfoldIntakeStuck"}', value: 1}]

  - name: entries wait with no worker at all
    interval: 1m
    input_series:
      - {series: 'memfold_stream_entries', values: 3x9}
    promql_expr_test:
      - eval_time: 6m
        expr: count by (alertname) (ALERTS{alertname="MemfoldIntakeStuck", alertstate="firing"})
        exp_samples: [{labels: '{alertname="MemfoldIntakeStuck"}', value: 1}]

  - name: intake lags
    interval: 1m
    input_series:
      - {series: 'memfold_intake_lag_seconds_bucket{le="30"}', values: 0+5x20}
      - {series: 'memfold_intake_lag_seconds_bucket{le="60"}', values: 0+10x20}
      - {series: 'memfold_intake_lag_seconds_bucket{le="+Inf"}', values: 0+10x20}
    promql_expr_test:
      - eval_time: 5m
        expr: count by (alertname) (ALERTS{alertname="MemfoldIntakeSlow", alertstate="firing"})
        exp_samples: []
      - eval_time: 15m
        expr: count by (alertname) (ALERTS{alertname="MemfoldIntakeSlow", alertstate="firing"})
        exp_samples: [{labels: '{alertname="MemfoldIntakeSlow"}', value: 1}]

  - name: runs and the index fall behind
    interval: 1m
    input_series:
      - {series: 'memfold_oldest_due_seconds', values: 0+60x20}
      - {series: 'memfold_oldest_unindexed_seconds', values: 0+60x20}
    promql_expr_test:
      - eval_time: 8m
        expr: count by (alertname) (ALERTS{alertname="MemfoldRunsWaiting", alertstate="firing"})
        exp_samples: []
      - eval_time: 12m
        expr: count by (alertname) (ALERTS{alertname="MemfoldRunsWaiting", alertstate="firing"})
        exp_samples: [{labels: '{alertname="MemfoldRunsWaiting"}', value: 1}]
      - eval_time: 12m
        expr: count by (alertname) (ALERTS{alertname="MemfoldIndexBehind", alertstate="firing"})
        exp_samples: [{labels: '{alertname="MemfoldIndexBehind"}', value: 1}]

  - name: one failed run raises one alert, however many servers report it
    interval: 1m
    input_series:
      - {series: 'memfold_runs_last_hour{state="failed", instance="a"}', values: 0 1x5}
      - {series: 'memfold_runs_last_hour{state="failed", instance="b"}', values: 0 1x5}
    promql_expr_test:
      - eval_time: 2m
        expr: count by (alertname) (ALERTS{alertname="MemfoldRunsFailed", alertstate="firing"})
        exp_samples: [{labels: '{alertname="MemfoldRunsFailed"}', value: 1}]

  - name: dead letters and events set aside alert until they are dealt with
    interval: 1m
    input_series:
      - {series: 'memfold_dead_letters', values: 1x9 0x5}
      - {series: 'memfold_events_set_aside', values: 1x9}
    promql_expr_test:
      - eval_time: 6m
        expr: count by (alertname) (ALERTS{alertname="MemfoldDeadLetters", alertstate="firing"})
        exp_samples: [{labels: '{alertname="MemfoldDeadLetters"}', value: 1}]
      - eval_time: 6m
        expr: count by (alertname) (ALERTS{alertname="MemfoldEventsSetAside", alertstate="firing"})
        exp_samples: [{labels: '{alertname="MemfoldEventsSetAside"}', value: 1}]
      - eval_time: 12m
        expr: count by (alertname) (ALERTS{alertname="MemfoldDeadLetters", alertstate="firing"})
        exp_samples: []

  - name: the LLM keeps failing
    interval: 1m
    input_series:
      - {series: 'memfold_llm_calls_total{outcome="unavailable"}', values: 0+1x9}
    promql_expr_test:
      - eval_time: 6m
        expr: count by (alertname) (ALERTS{alertname="MemfoldLlmCallsFailing", alertstate="firing"})
        exp_samples: [{labels: '{alertname="MemfoldLlmCallsFailing"}', value: 1}]

  - name: refusals count only once there are enough to judge by
    interval: 1m
    input_series:
      - {series: 'memfold_llm_calls_total{outcome="answered"}', values: 0+2x30}
      - {series: 'memfold_llm_replies_refused_total', values: 0+1x30}
      - {series: 'memfold_llm_notes_total{outcome="accepted"}', values: 0+1x30}
      - {series: 'memfold_llm_notes_total{outcome="number"}', values: 0+3x30}
    promql_expr_test:
      - eval_time: 5m
        expr: count by (alertname) (ALERTS{alertname="MemfoldLlmRepliesRefused", alertstate="firing"})
        exp_samples: []
      - eval_time: 5m
        expr: count by (alertname) (ALERTS{alertname="MemfoldLlmNotesRefused", alertstate="firing"})
        exp_samples: []
      - eval_time: 25m
        expr: count by (alertname) (ALERTS{alertname="MemfoldLlmRepliesRefused", alertstate="firing"})
        exp_samples: [{labels: '{alertname="MemfoldLlmRepliesRefused"}', value: 1}]
      - eval_time: 25m
        expr: count by (alertname) (ALERTS{alertname="MemfoldLlmNotesRefused", alertstate="firing"})
        exp_samples: [{labels: '{alertname="MemfoldLlmNotesRefused"}', value: 1}]

  - name: a failing route is not hidden by a busy one
    interval: 1m
    input_series:
      - {series: 'memfold_request_seconds_count{route="context", status="200"}', values: 0+1000x15}
      - {series: 'memfold_request_seconds_count{route="recall", status="500"}', values: 0+2x15}
    promql_expr_test:
      - eval_time: 10m
        expr: count by (alertname, route) (ALERTS{alertname="MemfoldRequestsFailing", alertstate="firing"})
        exp_samples: [{labels: '{alertname="MemfoldRequestsFailing", route="recall"}', value: 1}]

  - name: slow reads alert, and a wait for a run does not
    interval: 1m
    input_series:
      - {series: 'memfold_request_seconds_bucket{route="recall", le="1"}', values: 0+5x20}
      - {series: 'memfold_request_seconds_bucket{route="recall", le="2.5"}', values: 0+10x20}
      - {series: 'memfold_request_seconds_bucket{route="recall", le="+Inf"}', values: 0+10x20}
      - {series: 'memfold_request_seconds_bucket{route="compress", le="1"}', values: 0x20}
      - {series: 'memfold_request_seconds_bucket{route="compress", le="2.5"}', values: 0+10x20}
      - {series: 'memfold_request_seconds_bucket{route="compress", le="+Inf"}', values: 0+10x20}
    promql_expr_test:
      - eval_time: 15m
        expr: count by (alertname, route) (ALERTS{alertname="MemfoldReadsSlow", alertstate="firing"})
        exp_samples: [{labels: '{alertname="MemfoldReadsSlow", route="recall"}', value: 1}]
