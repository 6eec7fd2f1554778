groups:
  - name: gridmate
    rules:
      - alert: GridmateDown
        # A stopped container leaves DNS, so its series vanishes rather than falling to zero.
        expr: absent(up{job="gridmate"} == 1)
        for: 2m
        labels: { severity: critical }
        annotations: { summary: No node of the hub answers. }

      - alert: GridmateNodeDown
        expr: up{job="gridmate"} == 0
        for: 5m
        labels: { severity: warning }
        annotations: { summary: A node does not answer or refuses the metrics token. }

      - alert: GridmateCannotStore
        expr: rate(gridmate_writer_failures_total{cause="unavailable"}[2m]) > 0
        for: 3m
        labels: { severity: critical }
        annotations: { summary: The database is out of reach. Edits and questions are waiting. }

      - alert: GridmateSlowCommits
        expr: histogram_quantile(0.95, sum by (le) (rate(gridmate_writer_commit_duration_seconds_bucket[5m]))) > 1
        for: 10m
        labels: { severity: warning }
        annotations: { summary: Commits take over a second. Look at the database's disk and load. }

      - alert: GridmateCacheDown
        expr: gridmate_cache_up == 0
        for: 5m
        labels: { severity: warning }
        annotations: { summary: Redis is out of reach. The hub is slower but loses nothing. }

      - alert: GridmateTurnsFailing
        expr: >-
          sum(increase(gridmate_turns_total{status=~"failed|interrupted"}[15m])) > 2
          > 0.2 * sum(increase(gridmate_turns_total[15m]))
        for: 5m
        labels: { severity: warning }
        annotations: { summary: Over a fifth of questions get no answer. }

      - alert: GridmateModelAccount
        expr: sum by (cause) (increase(gridmate_model_errors_total{cause=~"key|billing"}[15m])) > 0
        labels: { severity: critical }
        annotations: { summary: The model's key is refused or its account is out of credit. }

      - alert: GridmateFewFilesLeft
        expr: process_open_fds{job="gridmate"} > 0.8 * process_max_fds{job="gridmate"}
        for: 5m
        labels: { severity: warning }
        annotations: { summary: A node is close to its limit of open sockets. Raise it or add a node. }
