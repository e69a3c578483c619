# The production set-up on one machine:
#
#   deploy/write-env.sh && docker compose up --detach --build
#
# Only the API and Grafana are published, on loopback. An app that writes to the Redis stream joins the network
# `memfold_default`. .env.example shows how to turn on vLLM.
name: memfold

x-service: &service
  restart: unless-stopped
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  logging:
    driver: local # Unlike the default driver, it rotates its files.

x-check: &check
  interval: 10s
  timeout: 5s
  retries: 6
  start_period: 2m

x-memfold: &memfold
  <<: *service
  build:
    context: .
    dockerfile: deploy/Dockerfile
  init: true
  read_only: true
  tmpfs: [/tmp]
  volumes: ["models:/models"]
  env_file:
    - path: .env
      required: false
  environment: &memfold-environment
    # With every URL set, nothing that must last is kept in the home folder.
    MEMFOLD_HOME: /tmp/memfold
    MEMFOLD_URL: http://server:8420
    MEMFOLD_API_KEY: ${MEMFOLD_API_KEY:?run deploy/write-env.sh}
    MEMFOLD_DATABASE_URL: postgresql://memfold:${POSTGRES_PASSWORD:?run deploy/write-env.sh}@postgres:5432/memfold
    MEMFOLD_REDIS_URL: redis://:${REDIS_PASSWORD:?run deploy/write-env.sh}@redis:6379/0
    MEMFOLD_QDRANT_URL: http://qdrant:6333
    MEMFOLD_QDRANT_API_KEY: ${MEMFOLD_QDRANT_API_KEY:?run deploy/write-env.sh}
  depends_on:
    migrations: {condition: service_completed_successfully}
    redis: {condition: service_healthy}
    qdrant: {condition: service_healthy}

services:
  migrations:
    <<: *memfold
    command: migrate
    restart: "no"
    depends_on:
      postgres: {condition: service_healthy}

  server:
    <<: *memfold
    command: serve --host 0.0.0.0
    ports: ["127.0.0.1:${API_PORT:-8420}:8420"]
    stop_grace_period: 30s
    healthcheck:
      <<: *check
      test: [CMD, python, -c, "import urllib.request as r; r.urlopen('http://127.0.0.1:8420/ready')"]

  # For more of them: docker compose up --detach --scale worker=3
  worker:
    <<: *memfold
    command: >-
      worker --roles intake,index,runs --metrics-host 0.0.0.0 --metrics-port 9420
      --concurrency ${WORKER_CONCURRENCY:-2}
    environment:
      <<: *memfold-environment
      MEMFOLD_DATABASE_CONNECTIONS: "4"
    stop_grace_period: 2m
    healthcheck: &worker-check
      <<: *check
      test: [CMD, python, -c, "import urllib.request as r; r.urlopen('http://127.0.0.1:9420/metrics')"]

  beat:
    <<: *memfold
    command: worker --roles beat --metrics-port 9420
    environment:
      <<: *memfold-environment
      MEMFOLD_DATABASE_CONNECTIONS: "2"
    healthcheck: *worker-check

  postgres:
    <<: *service
    image: postgres:18.6-trixie
    user: postgres
    shm_size: 256mb
    stop_grace_period: 1m
    environment:
      POSTGRES_USER: memfold
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?run deploy/write-env.sh}
    volumes: ["postgres:/var/lib/postgresql"]
    healthcheck:
      <<: *check
      # Over TCP, because the temporary server of the first start answers on the socket alone.
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, memfold]

  redis:
    <<: *service
    image: redis:8.8.4
    user: redis
    # An acknowledged event survives a crash, and a full Redis refuses new events rather than dropping old ones.
    command:
      - redis-server
      - --appendonly
      - "yes"
      - --appendfsync
      - always
      - --save
      - ""
      - --maxmemory
      - ${REDIS_MAX_MEMORY:-1gb}
      - --maxmemory-policy
      - noeviction
      - --requirepass
      - ${REDIS_PASSWORD:?run deploy/write-env.sh}
    environment:
      REDISCLI_AUTH: ${REDIS_PASSWORD:?run deploy/write-env.sh}
    volumes: ["redis:/data"]
    healthcheck:
      <<: *check
      test: [CMD-SHELL, "redis-cli ping | grep -q PONG"]

  qdrant:
    <<: *service
    # Keep within one minor version of qdrant-client in deploy/requirements.txt.
    image: qdrant/qdrant:v1.20.2-unprivileged
    environment:
      QDRANT__SERVICE__API_KEY: ${MEMFOLD_QDRANT_API_KEY:?run deploy/write-env.sh}
      QDRANT__TELEMETRY_DISABLED: "true"
    volumes: ["qdrant:/qdrant/storage"]
    healthcheck:
      <<: *check
      # The image has bash but no HTTP client.
      test:
        - CMD
        - bash
        - -c
        - exec 3<>/dev/tcp/127.0.0.1/6333 && printf 'GET /readyz HTTP/1.0\r\n\r\n' >&3 && head -n1 <&3 | grep -q ' 200'

  # Not read_only: compose copies a secret that comes from the environment into the container.
  prometheus:
    <<: *service
    image: prom/prometheus:v3.13.4
    user: nobody
    command:
      - --config.file=/etc/prometheus/prometheus.yml
      - --storage.tsdb.path=/prometheus
      - --storage.tsdb.retention.time=${METRICS_RETENTION:-30d}
    secrets: [memfold_api_key]
    volumes: ["./deploy/prometheus:/etc/prometheus:ro", "prometheus:/prometheus"]
    healthcheck:
      <<: *check
      test: [CMD, wget, -q, -O, /dev/null, "http://127.0.0.1:9090/-/ready"]

  grafana:
    <<: *service
    # From 13.2 on the Prometheus data source is a plugin: check that it loads with the downloads below turned off.
    image: grafana/grafana:12.4.15
    user: "472:0"
    ports: ["127.0.0.1:${GRAFANA_PORT:-3000}:3000"]
    environment:
      GF_SECURITY_ADMIN_PASSWORD: ${GRAFANA_PASSWORD:?run deploy/write-env.sh}
      GF_DASHBOARDS_DEFAULT_HOME_DASHBOARD_PATH: /etc/grafana/dashboards/pipeline.json
      # Each of these would call a host outside.
      GF_ANALYTICS_REPORTING_ENABLED: "false"
      GF_ANALYTICS_CHECK_FOR_UPDATES: "false"
      GF_ANALYTICS_CHECK_FOR_PLUGIN_UPDATES: "false"
      GF_NEWS_NEWS_FEED_ENABLED: "false"
      GF_PLUGINS_PREINSTALL_DISABLED: "true"
      GF_PLUGINS_PUBLIC_KEY_RETRIEVAL_DISABLED: "true"
      GF_SECURITY_DISABLE_GRAVATAR: "true"
      GF_SNAPSHOTS_EXTERNAL_ENABLED: "false"
    volumes:
      - ./deploy/grafana/provisioning/datasources:/etc/grafana/provisioning/datasources:ro
      - ./deploy/grafana/provisioning/dashboards:/etc/grafana/provisioning/dashboards:ro
      - ./deploy/grafana/dashboards:/etc/grafana/dashboards:ro
      - grafana:/var/lib/grafana
    healthcheck:
      <<: *check
      test: [CMD, wget, -q, -O, /dev/null, "http://127.0.0.1:3000/api/health"]

  # Never publish this port: the key does not guard /tokenize or /metrics.
  vllm:
    <<: *service
    profiles: [gpu]
    image: vllm/vllm-openai:v0.32.0
    user: "2000:0"
    command: ${VLLM_MODEL:-Qwen/Qwen3-14B-AWQ} --max-model-len ${VLLM_WINDOW_TOKENS:-32768}
    shm_size: 4gb
    environment:
      VLLM_API_KEY: ${MEMFOLD_LLM_API_KEY:?run deploy/write-env.sh}
      HOME: /home/vllm
      HF_TOKEN:
      HF_HUB_DISABLE_TELEMETRY: "1"
      VLLM_NO_USAGE_STATS: "1"
      DO_NOT_TRACK: "1"
    # The home folder holds the Hugging Face cache and the compiled kernels.
    volumes: ["vllm:/home/vllm"]
    deploy:
      resources:
        reservations:
          devices:
            - {driver: nvidia, count: 1, capabilities: [gpu]}
    healthcheck:
      <<: *check
      test: [CMD, python3, -c, "import urllib.request as r; r.urlopen('http://127.0.0.1:8000/health')"]
      start_period: 20m # The first start downloads the model.

secrets:
  memfold_api_key:
    environment: MEMFOLD_API_KEY

volumes:
  postgres:
  redis:
  qdrant:
  models:
  prometheus:
  grafana:
  vllm:
