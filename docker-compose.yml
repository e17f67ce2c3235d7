# One machine as a cluster: set POSTGRES_PASSWORD in .env, then `docker compose up --detach --scale worker=3`.
name: agent0

x-temporal-tool: &temporal-tool
  image: temporalio/admin-tools:1.31.0
  restart: on-failure
  entrypoint: [/bin/sh, /deploy/temporal-setup.sh]
  volumes: ['./deploy:/deploy:ro']
  environment:
    SQL_PASSWORD: ${POSTGRES_PASSWORD:?Set POSTGRES_PASSWORD in .env, to letters and digits}
    TEMPORAL_ADDRESS: temporal:7233

services:
  postgres:
    image: postgres:16.9-bookworm
    user: postgres
    restart: unless-stopped
    command: [postgres, -c, max_connections=300] # Temporal's services take about 100, and each worker up to 6
    environment:
      POSTGRES_USER: agent0
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD}
    ports: ['127.0.0.1:5432:5432']
    volumes: ['postgres:/var/lib/postgresql/data']
    healthcheck:
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, agent0]
      interval: 5s
      retries: 30

  temporal-schema:
    <<: *temporal-tool
    command: [schema]
    depends_on:
      postgres: { condition: service_healthy }

  temporal:
    image: temporalio/server:1.31.0
    restart: unless-stopped
    environment:
      DB: postgres12
      DB_PORT: '5432'
      POSTGRES_SEEDS: postgres
      POSTGRES_USER: agent0
      POSTGRES_PWD: ${POSTGRES_PASSWORD}
      BIND_ON_IP: 0.0.0.0
      DYNAMIC_CONFIG_FILE_PATH: /deploy/temporal-dynamic.yaml
    ports: ['127.0.0.1:7233:7233']
    volumes: ['./deploy:/deploy:ro']
    depends_on:
      temporal-schema: { condition: service_completed_successfully }
    healthcheck:
      test: [CMD, nc, -z, 127.0.0.1, '7233']
      interval: 5s
      retries: 30

  temporal-namespace:
    <<: *temporal-tool
    command: [namespace]
    depends_on:
      temporal: { condition: service_healthy }

  temporal-ui:
    image: temporalio/ui:2.49.1
    restart: unless-stopped
    environment:
      TEMPORAL_ADDRESS: temporal:7233
    ports: ['127.0.0.1:8233:8080']
    depends_on:
      temporal: { condition: service_healthy }
    healthcheck:
      test: [CMD, nc, -z, 127.0.0.1, '8080']
      interval: 10s
      retries: 12

  worker:
    build: . # its Dockerfile sets the user and the health check
    init: true
    restart: unless-stopped
    stop_grace_period: 31m # a call may last 30 minutes; the worker exits once its paid calls are saved
    extra_hosts: ['host.docker.internal:host-gateway'] # for a model server on this machine
    env_file: [{ path: .env, required: false }] # whichever variables your endpoints name
    environment:
      # These may come from the shell too.
      OPENAI_API_KEY:
      OPENAI_BASE_URL:
      ANTHROPIC_API_KEY:
      GEMINI_API_KEY:
      XAI_API_KEY:
      MISTRAL_API_KEY:
      DEEPSEEK_API_KEY:
      GROQ_API_KEY:
      TOGETHER_API_KEY:
      FIREWORKS_API_KEY:
      OPENROUTER_API_KEY:
      VLLM_API_KEY:
      AGENT0_WEBHOOK_URL:
      AGENT0_VIEWER_URL: &viewer-url ${AGENT0_VIEWER_URL:-http://127.0.0.1:8234} # for the links that workers write
      AGENT0_ALLOWED_PATHS: # paths in the container, beside /data
      HTTP_PROXY: ${http_proxy:-${HTTP_PROXY:-}}
      HTTPS_PROXY: ${https_proxy:-${HTTPS_PROXY:-}}
      NO_PROXY: &no-proxy temporal,postgres,host.docker.internal,${no_proxy:-${NO_PROXY:-localhost}}
      no_proxy: *no-proxy
      # What .env says of these is meant for the host. An empty one counts as unset.
      AGENT0_DATABASE_URL: postgres://agent0:${POSTGRES_PASSWORD}@postgres/agent0
      AGENT0_HOME: /data/home
      AGENT0_DATA_DIR: ''
      AGENT0_METRICS: 0.0.0.0:9464
      AGENT0_SANDBOX_URLS: ''
      AGENT0_REQUIRE_SANDBOX_WORKERS: '1'
      TEMPORAL_ADDRESS: temporal:7233
      TEMPORAL_NAMESPACE: default
      TEMPORAL_PROFILE: ''
      TEMPORAL_API_KEY: ''
      TEMPORAL_TLS: 'false'
      TEMPORAL_TLS_CLIENT_CERT_PATH: ''
      TEMPORAL_TLS_CLIENT_KEY_PATH: ''
      TEMPORAL_TLS_SERVER_CA_CERT_PATH: ''
    volumes: ['worker:/data', './configs:/data/configs:ro']
    depends_on:
      temporal-namespace: { condition: service_completed_successfully }

  # It has no model key. `docker compose exec viewer agent0 view --no-open` prints the link that signs a browser in.
  viewer:
    build: .
    command: [view, --service]
    init: true
    restart: unless-stopped
    cap_drop: [ALL]
    environment:
      TEMPORAL_ADDRESS: temporal:7233
      AGENT0_DATABASE_URL: postgres://agent0:${POSTGRES_PASSWORD}@postgres/agent0
      AGENT0_VIEWER_LISTEN: 0.0.0.0:8234
      AGENT0_VIEWER_URL: *viewer-url
      AGENT0_TEMPORAL_UI_URL: ${AGENT0_TEMPORAL_UI_URL:-http://127.0.0.1:8233}
    ports: ['127.0.0.1:8234:8234']
    volumes: ['viewer:/data', './configs:/data/configs:ro']
    depends_on:
      temporal-namespace: { condition: service_completed_successfully }
    healthcheck:
      # A request with no secret is refused, once the store has been opened.
      test:
        [CMD, node, -e, "fetch('http://127.0.0.1:8234').then((reply) => process.exit(reply.status === 401 ? 0 : 1))"]

  # It runs programs, scorers, agents and workspaces, so it is given no model key, no .env and no configs.
  sandbox:
    build: { context: ., target: sandbox }
    command: [worker, --roles, sandbox]
    init: true
    restart: unless-stopped
    stop_grace_period: 10m # it finishes its episodes first; one that is cut short starts again from its saved replies
    mem_limit: 8g # it runs as many programs and agents at once as fit
    cap_drop: [ALL]
    # Docker's defaults forbid the namespaces and the /proc that bubblewrap makes. Programs get a filter of their own.
    security_opt:
      - seccomp=unconfined
      - apparmor=${SANDBOX_APPARMOR_PROFILE:-unconfined} # Ubuntu needs deploy/agent0-sandbox.apparmor
      - systempaths=unconfined
      - no-new-privileges
    environment:
      TEMPORAL_ADDRESS: temporal:7233
      AGENT0_DATABASE_URL: postgres://agent0:${POSTGRES_PASSWORD}@postgres/agent0
      AGENT0_SANDBOX_LISTEN: 0.0.0.0:7240 # for the workers; the port is not published
    depends_on:
      temporal-namespace: { condition: service_completed_successfully }

volumes:
  postgres:
  viewer:
  worker:
