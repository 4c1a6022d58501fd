# GRAFANA_PASSWORD=... docker compose -f deploy/compose.yaml up
#
# Every port is published on this machine alone, which is why the server may be insecure. Give it a
# certificate and tokens in place of UNSCATTER_INSECURE before publishing it to cameras. Until then,
# cancel calls from inside: docker compose exec unscatter unscatter status --cancel ID
services:
  unscatter:
    image: unscatter
    build:
      context: ..
      dockerfile: deploy/Dockerfile
    environment:
      UNSCATTER_INSECURE: "true"
    ports:
      - 127.0.0.1:50051:50051
      - 127.0.0.1:9464:9464
    deploy:
      resources:
        reservations:
          devices:
            - { driver: nvidia, count: 1, capabilities: [gpu] }
    ulimits: { nofile: 65536 }
    read_only: true
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
    stop_grace_period: 15s
    restart: unless-stopped

  prometheus:
    image: prom/prometheus:v2.53.0
    ports:
      - 127.0.0.1:9090:9090
    volumes:
      - ./prometheus:/etc/prometheus:ro
      - prometheus:/prometheus
    restart: unless-stopped

  grafana:
    image: grafana/grafana:11.1.0
    environment:
      GF_SECURITY_ADMIN_PASSWORD: ${GRAFANA_PASSWORD:?choose a password for Grafana}
      GF_DASHBOARDS_DEFAULT_HOME_DASHBOARD_PATH: /etc/unscatter/dashboard.json
    ports:
      - 127.0.0.1:3000:3000
    volumes:
      - ./grafana/provisioning:/etc/grafana/provisioning:ro
      - ./grafana/dashboard.json:/etc/unscatter/dashboard.json:ro
      - grafana:/var/lib/grafana
    restart: unless-stopped

volumes:
  prometheus:
  grafana:
