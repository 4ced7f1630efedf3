# Three replicas behind HAProxy: OPWIRE_API_KEY=... docker compose -f deploy/compose.yaml up --build
services:
  opwire:
    build: ..
    environment:
      OPWIRE_API_KEY: ${OPWIRE_API_KEY:?set the key that callers must send}
      OPWIRE_DRAIN_SECONDS: "3"
      OPWIRE_ACCESS_LOG: "true"
    deploy:
      replicas: 3
      resources:
        limits: {cpus: "2", memory: 4G}
    read_only: true
    tmpfs: [/tmp]
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
    stop_grace_period: 30s
    restart: unless-stopped

  balancer:
    image: haproxy:3.2-alpine
    ports: ["${PUBLISH:-127.0.0.1:8000}:8080"]
    volumes: ["./balancer/haproxy.cfg:/usr/local/etc/haproxy/haproxy.cfg:ro"]
    read_only: true
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
    depends_on: [opwire]
    restart: unless-stopped
