# A Temporal cluster for several layby hosts: `docker compose up -d`, then see docs/fleet.md.
# It has no authentication, so its ports are published on loopback only.
name: layby-cluster

x-password: &password ${LAYBY_CLUSTER_PASSWORD:-temporal}

services:
  postgres:
    image: postgres:16
    restart: unless-stopped
    environment:
      POSTGRES_USER: temporal
      POSTGRES_PASSWORD: *password
    volumes:
      - postgres:/var/lib/postgresql/data
    healthcheck:
      # Over TCP, because the server that runs during the first start listens only on its socket.
      test: [CMD, pg_isready, -h, 127.0.0.1, -U, temporal]
      interval: 2s
      retries: 60

  # Each step leaves alone what is already there, so this also migrates the schema after an upgrade.
  schema:
    image: temporalio/admin-tools:1.31.0
    depends_on:
      postgres: { condition: service_healthy }
    environment:
      SQL_PASSWORD: *password
    entrypoint: [/bin/sh, -euc]
    command:
      - |
        for pair in temporal:temporal temporal_visibility:visibility; do
          tool="temporal-sql-tool --plugin postgres12 --ep postgres -p 5432 -u temporal --db $${pair%:*}"
          $$tool create
          $$tool setup-schema -v 0.0
          $$tool update-schema -d "/etc/temporal/schema/postgresql/v12/$${pair#*:}/versioned"
        done

  temporal:
    image: temporalio/server:1.31.0
    restart: unless-stopped
    depends_on:
      schema: { condition: service_completed_successfully }
    environment:
      DB: postgres12
      DB_PORT: 5432
      POSTGRES_SEEDS: postgres
      POSTGRES_USER: temporal
      POSTGRES_PWD: *password
      BIND_ON_IP: 0.0.0.0
      DYNAMIC_CONFIG_FILE_PATH: /etc/temporal/layby.yaml
    configs:
      - { source: tuning, target: /etc/temporal/layby.yaml }
    ports:
      - 127.0.0.1:${LAYBY_CLUSTER_PORT:-7233}:7233
    healthcheck:
      test: [CMD, nc, -z, 127.0.0.1, "7233"]
      interval: 2s
      retries: 60

  ui:
    image: temporalio/ui:2.49.1
    restart: unless-stopped
    depends_on:
      temporal: { condition: service_healthy }
    environment:
      TEMPORAL_ADDRESS: temporal:7233
      TEMPORAL_DEFAULT_NAMESPACE: layby
      # The UI answers any page that reaches it, so it may only look.
      TEMPORAL_DISABLE_WRITE_ACTIONS: "true"
    ports:
      - 127.0.0.1:${LAYBY_CLUSTER_UI_PORT:-8080}:8080

configs:
  # Without the first three, chained tasks and timers are rate-limited, and no timer is shorter than a second.
  # Each host has one update in flight to a pool, and by default the eleventh is told to try later.
  tuning:
    content: |
      history.transferProcessorMaxPollRPS: [{ value: 1000 }]
      history.timerProcessorMaxPollRPS: [{ value: 1000 }]
      history.timerProcessorMaxTimeShift: [{ value: 50ms }]
      system.enableActivityEagerExecution: [{ value: true }]
      history.maxInFlightUpdates: [{ value: 200 }]
      limit.memoSize.warn: [{ value: 1048576 }]

volumes:
  postgres:
