# A cluster on one machine, with its store on S3. docs/cluster.md describes it.
name: hypergammon

x-keys: &keys
  AWS_ACCESS_KEY_ID: ${S3_ACCESS_KEY:-hypergammon}
  AWS_SECRET_ACCESS_KEY: ${S3_SECRET_KEY:-for-this-network-only}

x-s3-client: &s3-client
  <<: *keys
  AWS_ENDPOINT_URL: http://s3:8333
  AWS_REGION: us-east-1

x-image: &image
  build: .
  init: true

services:
  s3:
    image: chrislusf/seaweedfs:4.18
    # Only the S3 gateway asks for keys, so the other parts of SeaweedFS stay on the container's loopback.
    command:
      - server
      - -s3
      - -dir=/data
      - -ip=127.0.0.1
      - -ip.bind=127.0.0.1
      - -s3.ip.bind=0.0.0.0
      - -s3.port=8333
      - -s3.port.iceberg=0
      - -master.telemetry=false
      - -master.volumePreallocate=false
      - -master.volumeSizeLimitMB=256
      - -volume.max=0
    environment: *keys
    volumes:
      - s3:/data
    restart: unless-stopped

  # SeaweedFS makes a bucket at the first write to it. This waits until that write succeeds.
  bucket:
    <<: *image
    command:
      - python
      - -c
      - |
        from obstore.store import S3Store
        options = {"client_options": {"allow_http": True}, "retry_config": {"max_retries": 100}}
        S3Store("tables", **options).put(".ready", b"ready")
    environment: *s3-client
    depends_on:
      - s3

  scheduler:
    <<: *image
    command: dask scheduler --host 0.0.0.0 --port 8786 --dashboard-address 0.0.0.0:8787
    ports:
      - 127.0.0.1:8787:8787
    healthcheck:
      test: [CMD, python, -c, "import urllib.request as r; r.urlopen('http://127.0.0.1:8787/health')"]
      interval: 5s
      start_period: 2m
    restart: unless-stopped

  worker:
    <<: *image
    command: >-
      dask worker tcp://scheduler:8786 --nthreads ${WORKER_THREADS:-1} --memory-limit ${WORKER_MEMORY:-2GB}
      --no-dashboard --dashboard-address 127.0.0.1:8790
    environment: *s3-client
    deploy:
      replicas: ${WORKERS:-2}
    healthcheck:
      test: [CMD, python, -c, "import urllib.request as r; r.urlopen('http://127.0.0.1:8790/health')"]
      interval: 5s
      start_period: 2m
    depends_on:
      scheduler: {condition: service_healthy}
    restart: unless-stopped

  solve:
    <<: *image
    command: hypergammon solve configs/cluster.toml
    environment: *s3-client
    volumes:
      - tables:/home/hypergammon/tables
    depends_on:
      bucket: {condition: service_completed_successfully}
      worker: {condition: service_healthy}

  jupyter:
    <<: *image
    command: jupyter lab --ip 0.0.0.0 --port 8888 --no-browser
    environment:
      <<: *s3-client
      # If this is empty, Jupyter makes a token and writes it to its log.
      JUPYTER_TOKEN: ${JUPYTER_TOKEN:-}
    ports:
      - 127.0.0.1:8888:8888
    volumes:
      - tables:/home/hypergammon/tables

  # The board and the HTTP API. It needs no other service, and first solves the money tables that it lacks.
  web:
    <<: *image
    command: hypergammon web --host 0.0.0.0 --port 8000
    ports:
      - 127.0.0.1:8000:8000
    volumes:
      - web:/home/hypergammon/tables
    healthcheck:
      test: [CMD, python, -c, "import urllib.request as r; r.urlopen('http://127.0.0.1:8000/api/v1/status')"]
      interval: 5s
      start_period: 2m
    restart: unless-stopped

volumes:
  s3:
  web:
  tables:
