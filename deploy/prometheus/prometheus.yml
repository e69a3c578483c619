global:
  scrape_interval: 15s
  evaluation_interval: 15s

rule_files: [alerts.yml]

scrape_configs:
  - job_name: memfold-server
    authorization:
      credentials_file: /run/secrets/memfold_api_key
    static_configs:
      - targets: ["server:8420"]

  # Docker's DNS gives one address for each container of a scaled service.
  - job_name: memfold-worker
    dns_sd_configs:
      - names: [worker]
        type: A
        port: 9420
        refresh_interval: 10s
