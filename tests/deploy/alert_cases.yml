# For `promtool test rules`. Each case lists every alert that fires.
rule_files: [../../deploy/prometheus/alerts.yml]

tests:
  - name: a healthy hub with a stray failure raises nothing
    interval: 1m
    input_series:
      - { series: 'up{job="gridmate"}', values: 1x20 }
      - { series: gridmate_cache_up, values: 1x20 }
      - { series: 'gridmate_writer_failures_total{cause="unavailable"}', values: 0x16 1x3 }
      - { series: 'gridmate_writer_commit_duration_seconds_bucket{le="0.1"}', values: 0+100x20 }
      - { series: 'gridmate_writer_commit_duration_seconds_bucket{le="+Inf"}', values: 0+101x20 }
      - { series: 'gridmate_turns_total{status="complete"}', values: 0+10x20 }
      - { series: 'gridmate_turns_total{status="failed"}', values: 0+1x20 }
      - { series: 'gridmate_model_errors_total{cause="overloaded"}', values: 0+1x20 }
      - { series: 'process_open_fds{job="gridmate"}', values: 100x20 }
      - { series: 'process_max_fds{job="gridmate"}', values: 1000x20 }
    promql_expr_test:
      - { expr: &firing 'count by (alertname) (ALERTS{alertstate="firing"})', eval_time: 20m, exp_samples: [] }

  - name: a hub that has left DNS is down
    interval: 1m
    input_series:
      - { series: 'up{job="gridmate"}', values: 1x10 stale }
    promql_expr_test:
      - expr: *firing
        eval_time: 20m
        exp_samples:
          - { labels: '{alertname="GridmateDown"}', value: 1 }

  - name: each lasting fault raises its alert
    interval: 1m
    input_series:
      - { series: 'up{job="gridmate", instance="a"}', values: 1x20 }
      - { series: 'up{job="gridmate", instance="b"}', values: 0x20 }
      - { series: gridmate_cache_up, values: 0x20 }
      - { series: 'gridmate_writer_failures_total{cause="unavailable"}', values: 0+10x20 }
      - { series: 'gridmate_writer_commit_duration_seconds_bucket{le="1.0"}', values: 0+1x20 }
      - { series: 'gridmate_writer_commit_duration_seconds_bucket{le="2.5"}', values: 0+10x20 }
      - { series: 'gridmate_writer_commit_duration_seconds_bucket{le="+Inf"}', values: 0+10x20 }
      - { series: 'gridmate_turns_total{status="complete"}', values: 0+2x20 }
      - { series: 'gridmate_turns_total{status="failed"}', values: 0+1x20 }
      - { series: 'gridmate_model_errors_total{cause="billing"}', values: 0x15 1x4 }
      - { series: 'process_open_fds{job="gridmate"}', values: 900x20 }
      - { series: 'process_max_fds{job="gridmate"}', values: 1000x20 }
    promql_expr_test:
      - expr: *firing
        eval_time: 20m
        exp_samples:
          - { labels: '{alertname="GridmateNodeDown"}', value: 1 }
          - { labels: '{alertname="GridmateCannotStore"}', value: 1 }
          - { labels: '{alertname="GridmateSlowCommits"}', value: 1 }
          - { labels: '{alertname="GridmateCacheDown"}', value: 1 }
          - { labels: '{alertname="GridmateTurnsFailing"}', value: 1 }
          - { labels: '{alertname="GridmateModelAccount"}', value: 1 }
          - { labels: '{alertname="GridmateFewFilesLeft"}', value: 1 }
