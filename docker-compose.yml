# Copy .env.example to .env first. docs/deploy.md describes the services.
name: stepsight

# bash -c PROBE PORT PATH passes on HTTP 200. Qdrant's image has neither curl nor wget, but all have bash.
x-probe: &probe >-
  exec 3<>/dev/tcp/127.0.0.1/$$0 &&
  printf 'GET %s HTTP/1.0\r\nHost: localhost\r\n\r\n' "$$1" >&3 &&
  read -r _ status _ <&3 && [ "$$status" = 200 ]

x-checked: &checked
  interval: 5s
  timeout: 5s
  retries: 5
  start_period: 2m

x-neo4j: &neo4j
  image: neo4j:2026.10.2-community
  user: neo4j
  environment:
    NEO4J_AUTH: neo4j/${STEPSIGHT_NEO4J_PASSWORD:?set it in .env (see .env.example)}
    NEO4J_dbms_usage__report_enabled: "false"
    NEO4J_dbms_fleet__manager_enabled: "false"
    NEO4J_server_fleet__discovery_enabled: "false" # Else it broadcasts its address to the local network.
    NEO4J_client_allow__telemetry: "false"
  healthcheck:
    <<: *checked
    test: [CMD, bash, -c, *probe, "7474", /]

x-qdrant: &qdrant
  # qdrant-client supports servers within one minor version of its own.
  image: qdrant/qdrant:v1.21.0-unprivileged
  environment: &qdrant-environment
    QDRANT__TELEMETRY_DISABLED: "true"
  healthcheck:
    <<: *checked
    test: [CMD, bash, -c, *probe, "6333", /readyz]

x-gpu: &gpu
  resources:
    reservations:
      devices: [{driver: nvidia, count: 1, capabilities: [gpu]}]

services:
  api:
    build: {context: ., target: api}
    command: [serve, /videos, --host, 0.0.0.0, --port, "8000"]
    env_file: [{path: .env, required: false}]
    environment:
      STEPSIGHT_LIBRARY: /library
      STEPSIGHT_API_KEY: ${STEPSIGHT_API_KEY:?set it in .env (see .env.example)}
      STEPSIGHT_NEO4J_URI: bolt://neo4j:7687
      STEPSIGHT_NEO4J_PASSWORD: ${STEPSIGHT_NEO4J_PASSWORD}
      STEPSIGHT_QDRANT_URL: http://qdrant:6333
      STEPSIGHT_QDRANT_KEY: ${STEPSIGHT_QDRANT_KEY}
      STEPSIGHT_MLLM_KEY: ${STEPSIGHT_MLLM_KEY}
      STEPSIGHT_LOG_FORMAT: ${STEPSIGHT_LOG_FORMAT:-json}
      NVIDIA_VISIBLE_DEVICES: all # Read only by the nvidia runtime.
    runtime: ${API_RUNTIME:-}
    init: true
    cap_drop: [ALL]
    ports: ["${API_ADDRESS:-127.0.0.1:8000}:8000"]
    volumes:
      - library:/library
      - models:/home/stepsight/.cache
      - {type: bind, source: "${VIDEOS:-./examples}", target: /videos, read_only: true}
    depends_on:
      neo4j: {condition: service_healthy}
      qdrant: {condition: service_healthy}
    restart: unless-stopped

  neo4j:
    <<: *neo4j
    ports: ["127.0.0.1:7474:7474", "127.0.0.1:7687:7687"]
    volumes: ["neo4j:/data"]
    restart: unless-stopped

  qdrant:
    <<: *qdrant
    environment:
      <<: *qdrant-environment
      QDRANT__SERVICE__API_KEY: ${STEPSIGHT_QDRANT_KEY:?set it in .env (see .env.example)}
    ports: ["127.0.0.1:6333:6333"]
    volumes: ["qdrant:/qdrant/storage"]
    restart: unless-stopped

  model:
    profiles: [gpu]
    build: {context: ., target: api}
    command: [serve-model, --host, 0.0.0.0, --port, "8001"]
    environment:
      STEPSIGHT_MLLM: ${STEPSIGHT_MLLM:-}
      STEPSIGHT_MLLM_KEY: ${STEPSIGHT_MLLM_KEY:?set it in .env (see .env.example)}
      STEPSIGHT_LOG_FORMAT: ${STEPSIGHT_LOG_FORMAT:-json}
    init: true
    cap_drop: [ALL]
    ports: ["127.0.0.1:8001:8001"]
    volumes: ["library:/library:ro", "models:/home/stepsight/.cache"]
    deploy: *gpu
    healthcheck:
      <<: *checked
      test: [CMD, bash, -c, *probe, "8001", /healthz]
      start_period: 30m # The first start downloads the model.
    restart: unless-stopped

  vllm:
    profiles: [vllm]
    image: vllm/vllm-openai:v0.36.0
    user: "2000:0" # The image's own vllm user.
    command:
      - ${STEPSIGHT_MLLM:-HuggingFaceTB/SmolVLM2-256M-Video-Instruct}
      - --max-model-len=8192
      - --gpu-memory-utilization=0.6 # The rest is for the API's encoder.
    environment:
      VLLM_API_KEY: ${STEPSIGHT_MLLM_KEY:?set it in .env (see .env.example)}
      VLLM_NO_USAGE_STATS: "1"
    shm_size: 4gb
    volumes: ["vllm:/home/vllm"]
    deploy: *gpu
    healthcheck:
      <<: *checked
      test: [CMD, bash, -c, *probe, "8000", /health]
      start_period: 30m # The first start downloads the model.
    restart: unless-stopped

  # Tests write to the databases they are given, so they get their own.
  test:
    profiles: [test]
    build: {context: ., target: test}
    environment:
      STEPSIGHT_TEST_NEO4J_URI: bolt://test-neo4j:7687
      STEPSIGHT_TEST_NEO4J_PASSWORD: ${STEPSIGHT_NEO4J_PASSWORD}
      STEPSIGHT_TEST_QDRANT_URL: http://test-qdrant:6333
      STEPSIGHT_TEST_REQUIRE: neo4j,qdrant
    init: true
    volumes: ["models:/home/stepsight/.cache"]
    depends_on:
      test-neo4j: {condition: service_healthy}
      test-qdrant: {condition: service_healthy}

  test-neo4j:
    <<: *neo4j
    profiles: [test]

  test-qdrant:
    <<: *qdrant
    profiles: [test]

volumes:
  library:
  models:
  neo4j:
  qdrant:
  vllm:
