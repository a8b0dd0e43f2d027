# Replicas behind a proxy, sharing one PostgreSQL. docs/deploy.md has the commands.
name: bsfcd

services:
  database:
    image: postgres:15-bookworm
    restart: unless-stopped
    environment:
      POSTGRES_USER: bsfcd
      POSTGRES_PASSWORD: &database-password ${POSTGRES_PASSWORD:?set it to a password of your own}
    # Enough for the 16 replicas that the proxy takes.
    command: [postgres, -c, max_connections=250]
    volumes: [database:/var/lib/postgresql/data]
    healthcheck:
      # Over TCP: while it initialises, the server answers on its socket alone.
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, bsfcd]
      interval: 3s
      retries: 20

  bsfcd:
    build: {context: .., dockerfile: docker/Dockerfile}
    restart: unless-stopped
    deploy: {replicas: 2}
    environment:
      BSFCD_API_KEY: ${BSFCD_API_KEY:?set it to a key of 16 or more characters}
      BSFCD_DATABASE_URL: postgresql://bsfcd@database/bsfcd
      PGPASSWORD: *database-password # outside the URL, it needs no escaping
      BSFCD_WORKERS: ${BSFCD_WORKERS:-}
      BSFCD_MEMORY_MIB: ${BSFCD_MEMORY_MIB:-}
      BSFCD_JOB_MEMORY_MIB: ${BSFCD_JOB_MEMORY_MIB:-}
    depends_on:
      database: {condition: service_healthy}
    stop_grace_period: 30s # draining takes up to 20 s
    read_only: true
    tmpfs: [/tmp]
    cap_drop: [ALL]
    security_opt: [no-new-privileges:true]

  proxy:
    image: haproxy:lts
    restart: unless-stopped
    ports: ["${BSFCD_PUBLISH:-127.0.0.1:8080}:8000"]
    volumes: [./haproxy.cfg:/usr/local/etc/haproxy/haproxy.cfg:ro]
    depends_on: [bsfcd]

volumes:
  database:
