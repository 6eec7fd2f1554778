global:
  scrape_interval: 15s
  evaluation_interval: 15s

rule_files: [alerts.yml]

scrape_configs:
  - job_name: gridmate
    authorization:
      credentials_file: /prometheus/metrics-token
    # One target for each node.
    dns_sd_configs:
      - { names: [hub], type: A, port: 8700 }
