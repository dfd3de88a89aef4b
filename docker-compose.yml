# Redis, scalable workers, and the HTTP API with the dashboard. See docs/operations.md.
# Set REDIS_PASSWORD and INDEXER_TOKEN in a file .env, each from `openssl rand -hex 24`.

x-indexer: &indexer
  build: .
  restart: unless-stopped
  init: true
  stop_grace_period: 30s
  depends_on:
    redis:
      condition: service_healthy

x-url: &url
  INDEXER_URL: redis://:${REDIS_PASSWORD:?set REDIS_PASSWORD in .env}@redis:6379/0

x-checks: &checks
  interval: 15s
  timeout: 10s
  retries: 3
  start_period: 90s

services:
  redis:
    image: redis:7.2-alpine
    restart: unless-stopped
    command:
      - redis-server
      - --requirepass
      - ${REDIS_PASSWORD:?set REDIS_PASSWORD in .env}
      - --appendonly
      - "yes"
      - --appendfsync
      - always
      - --maxmemory
      - ${REDIS_MAX_MEMORY:-2gb}
      - --maxmemory-policy
      - noeviction
    environment:
      REDISCLI_AUTH: ${REDIS_PASSWORD:?set REDIS_PASSWORD in .env}
    volumes:
      - redis:/data
    healthcheck:
      <<: *checks
      interval: 5s
      test: ["CMD-SHELL", "redis-cli ping | grep -q PONG"]

  worker:
    <<: *indexer
    command: ["worker"]
    environment: *url
    deploy:
      replicas: 2
    healthcheck:
      <<: *checks
      # This container's own worker must be among the live ones, and able to work.
      test: ["CMD-SHELL", 'indexer status --format json | grep -qF "\"host\":\"$$(hostname)\",\"hindrance\":null"']

  web:
    <<: *indexer
    command: ["web", "--host", "0.0.0.0", "--port", "8750"]
    environment:
      <<: *url
      INDEXER_TOKEN: ${INDEXER_TOKEN:?set INDEXER_TOKEN in .env}
    ports:
      - 127.0.0.1:8750:8750
    healthcheck:
      <<: *checks
      test: ["CMD", "python", "-c", "import urllib.request as u; u.urlopen('http://127.0.0.1:8750/healthz', timeout=5)"]

volumes:
  redis:
