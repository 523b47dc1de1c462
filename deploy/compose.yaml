# docs/guides/deploying.md says how to start this.
services:
  sinterd:
    build:
      context: ..
      dockerfile: deploy/Dockerfile
    image: sinterd
    restart: unless-stopped
    ports:
      - "${SINTER_PUBLISH:-127.0.0.1:8080}:8080"
    environment:
      SINTERD_TOKEN_FILE: /run/secrets/tokens
    secrets:
      - tokens
    volumes:
      - data:/var/lib/sinterd
    # --memory follows this limit, as --threads would follow `cpus`.
    mem_limit: 8g
    # The daemon drains for at most --timeout plus --idle-timeout.
    stop_grace_period: 370s
    read_only: true
    cap_drop:
      - ALL
    security_opt:
      - no-new-privileges:true
    logging:
      driver: local

secrets:
  tokens:
    file: ./tokens

volumes:
  data:
