# The service, an MLflow server, PostgreSQL and an S3 store. Run deploy/make_secrets.sh first; see docs/deployment.md.
name: prognosig

x-s3-keys: &s3-keys
  AWS_ACCESS_KEY_ID: mlflow
  AWS_SECRET_ACCESS_KEY: ${S3_SECRET:?run deploy/make_secrets.sh}

x-confined: &confined
  cap_drop: [ALL]
  security_opt: [no-new-privileges:true]

services:
  service:
    <<: *confined
    build: .
    restart: unless-stopped
    stop_grace_period: 30s
    environment:
      PROGNOSIG_API_KEYS: ${PROGNOSIG_API_KEYS:?run deploy/make_secrets.sh}
      MLFLOW_TRACKING_URI: http://mlflow:5000
      MLFLOW_TRACKING_USERNAME: service
      MLFLOW_TRACKING_PASSWORD: ${MLFLOW_SERVICE_PASSWORD:?run deploy/make_secrets.sh}
    ports: [127.0.0.1:3000:3000]
    networks: [front]
    volumes: [service:/data]
    depends_on:
      accounts: {condition: service_completed_successfully}

  mlflow:
    <<: *confined
    build: deploy/registry
    restart: unless-stopped
    command: [python, -m, start_registry, --host, 0.0.0.0, --port, "5000", --workers, "1"]
    environment:
      <<: *s3-keys
      MLFLOW_BACKEND_STORE_URI: postgresql+psycopg2://mlflow:${POSTGRES_PASSWORD:?run deploy/make_secrets.sh}@postgres:5432/mlflow
      MLFLOW_ARTIFACTS_DESTINATION: s3://artifacts
      MLFLOW_S3_ENDPOINT_URL: http://s3:8333
      MLFLOW_AUTH_ADMIN_PASSWORD: ${MLFLOW_ADMIN_PASSWORD:?run deploy/make_secrets.sh}
      MLFLOW_FLASK_SERVER_SECRET_KEY: ${MLFLOW_SECRET_KEY:?run deploy/make_secrets.sh}
      MLFLOW_SERVER_ALLOWED_HOSTS: mlflow:5000,localhost:5000,127.0.0.1:5000
      AWS_EC2_METADATA_DISABLED: "true"
      # Usage reports, and features for language models that fetch a price list from the internet.
      MLFLOW_DISABLE_TELEMETRY: "true"
      MLFLOW_SERVER_ENABLE_JOB_EXECUTION: "false"
      MLFLOW_ENABLE_AI_GATEWAY: "false"
      MLFLOW_MODEL_CATALOG_URI: ""
    ports: [127.0.0.1:5000:5000]
    networks: [front, storage]
    healthcheck:
      test: [CMD, python, -c, "import urllib.request; urllib.request.urlopen('http://127.0.0.1:5000/health')"]
      interval: 5s
      start_period: 120s
    depends_on:
      postgres: {condition: service_healthy}
      s3: {condition: service_healthy}

  accounts:
    <<: *confined
    build: deploy/registry
    command: [python, -m, registry_accounts]
    environment:
      MLFLOW_TRACKING_URI: http://mlflow:5000
      MLFLOW_TRACKING_USERNAME: admin
      MLFLOW_TRACKING_PASSWORD: ${MLFLOW_ADMIN_PASSWORD:?run deploy/make_secrets.sh}
      SERVICE_PASSWORD: ${MLFLOW_SERVICE_PASSWORD:?run deploy/make_secrets.sh}
      MLFLOW_DISABLE_TELEMETRY: "true"
    networks: [front]
    depends_on:
      mlflow: {condition: service_healthy}

  postgres:
    image: postgres:15-bookworm
    restart: unless-stopped
    environment:
      POSTGRES_USER: mlflow
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?run deploy/make_secrets.sh}
    networks: [storage]
    volumes: [postgres:/var/lib/postgresql/data]
    healthcheck:
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, mlflow]
      interval: 5s

  s3:
    image: chrislusf/seaweedfs:4.18
    restart: unless-stopped
    # Only the S3 port asks for a key, so the rest of SeaweedFS stays on the container's loopback.
    command:
      - server
      - -dir=/data
      - -ip=127.0.0.1
      - -ip.bind=127.0.0.1
      - -master.telemetry=false
      - -master.volumeSizeLimitMB=1000
      - -volume.max=0
      - -s3
      - -s3.ip.bind=0.0.0.0
      - -s3.port.iceberg=0
    environment: *s3-keys
    networks: [storage]
    volumes: [s3:/data]
    healthcheck:
      test: [CMD, wget, -q, -O, /dev/null, "http://127.0.0.1:8333/healthz"]
      interval: 5s
      start_period: 60s

  proxy:
    profiles: [tls]
    image: nginx:1.28-alpine
    restart: unless-stopped
    ports: ["${TLS_ADDRESS:-127.0.0.1}:8443:8443"]
    networks: [front]
    volumes: [./deploy/proxy.conf:/etc/nginx/conf.d/default.conf:ro, ./deploy/tls:/etc/nginx/tls:ro]
    depends_on: [service]

networks:
  front:
  storage: {internal: true}

volumes:
  service:
  postgres:
  s3:
