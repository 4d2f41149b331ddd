# docs/operations.md says how to use this.
name: pathkb

x-pathkb: &pathkb
  build:
    context: ..
    dockerfile: docker/Dockerfile
  init: true

services:
  neo4j:
    image: neo4j:5.26-community
    environment:
      NEO4J_AUTH: neo4j/${NEO4J_PASSWORD:?set it, to at least 8 characters and no slash}
      NEO4J_server_memory_heap_max__size: ${NEO4J_HEAP:-2g}
      NEO4J_server_memory_pagecache_size: ${NEO4J_CACHE:-2g}
      NEO4J_dbms_usage__report_enabled: "false"
      NEO4J_client_allow__telemetry: "false"
    ports:
      - 127.0.0.1:7474:7474 # Neo4j Browser
      - 127.0.0.1:7687:7687
    volumes:
      - graph:/data
    healthcheck:
      test: NEO4J_USERNAME=neo4j NEO4J_PASSWORD="$${NEO4J_AUTH#*/}" cypher-shell "RETURN 1"
      interval: 30s
      timeout: 20s
      start_period: 10m # recovery after a crash replays the transaction log
    stop_grace_period: 2m
    restart: unless-stopped

  pathkb:
    <<: *pathkb
    profiles: [command] # for `run`, not for `up`
    environment:
      NEO4J_URI: bolt://neo4j:7687
      NEO4J_PASSWORD: ${NEO4J_PASSWORD:?set it, to at least 8 characters and no slash}
    volumes:
      - ${PATHKB_DATA:-./data}:/data
      - workspace:/workspace
    networks: [default, dask]
    depends_on:
      neo4j:
        condition: service_healthy

  # Dask has no authentication. So these two publish no port, and reach neither Neo4j nor the outside.
  scheduler:
    <<: *pathkb
    profiles: [dask]
    entrypoint: [dask, scheduler, --no-dashboard, --dashboard-address, "127.0.0.1:0"]
    networks: [dask]

  worker:
    <<: *pathkb
    profiles: [dask]
    entrypoint: [dask, worker, "tcp://scheduler:8786", --no-dashboard, --dashboard-address, "127.0.0.1:0"]
    networks: [dask]
    depends_on: [scheduler]

networks:
  dask:
    internal: true

volumes:
  graph:
  workspace:
