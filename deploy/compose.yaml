# Put DOMAIN and POSTGRES_PASSWORD in a file named .env beside this one. docs/guides/fieldwork/deployment.md has the steps.
name: secondguess

x-app: &app
  build:
    context: ..
    args:
      TORCH_INDEX: ${TORCH_INDEX:-}
  restart: unless-stopped
  init: true
  environment:
    DATABASE_URL: postgres://secondguess:${POSTGRES_PASSWORD:?set it in .env}@postgres/secondguess
    REDIS_URL: redis://redis:6379/0
    SECONDGUESS_URL: https://${DOMAIN:?set it in .env}
    SECONDGUESS_TRUSTED_PROXY: "*"  # the web container publishes no port, so only the proxy reaches it
    SECONDGUESS_PROLIFIC_TOKEN: ${SECONDGUESS_PROLIFIC_TOKEN:-}
  volumes:
    - data:/data
  depends_on:
    postgres: {condition: service_healthy}

services:
  web:
    <<: *app
    healthcheck:
      test: [CMD, python, -c, "import urllib.request as u; u.urlopen('http://127.0.0.1:8000/health')"]
      interval: 30s
      start_period: 60s
  worker:
    <<: *app
    command: [worker]
  postgres:
    image: postgres:15
    restart: unless-stopped
    environment:
      POSTGRES_USER: secondguess
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD}
    volumes:
      - postgres:/var/lib/postgresql/data
    healthcheck:
      test: [CMD, pg_isready, -h, 127.0.0.1, -U, secondguess]
      interval: 5s
      retries: 20
  redis:
    image: redis:7
    restart: unless-stopped
    command: [redis-server, --save, ""]  # it holds nothing that has to be kept
  proxy:
    image: caddy:2
    restart: unless-stopped
    environment:
      DOMAIN: ${DOMAIN}
      UPSTREAM: web:8000
    ports: ["80:80", "443:443"]
    volumes:
      - ./Caddyfile:/etc/caddy/Caddyfile:ro
      - certificates:/data

volumes:
  data:
  postgres:
  certificates:
