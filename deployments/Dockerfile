# From the repository's root:  docker build -f deployments/Dockerfile -t psi-monitor .
FROM python:3.14-slim

# The database drivers, such as postgres,mysql,clickhouse.
ARG EXTRAS=postgres

WORKDIR /src
COPY pyproject.toml constraints.txt README.md LICENSE ./
COPY psi_core psi_core
COPY psi_monitor psi_monitor
COPY alerts alerts
COPY flows flows
RUN pip install --no-cache-dir -c constraints.txt ".[${EXTRAS}]" \
    && groupadd --gid 10001 psi \
    && useradd --uid 10001 --gid psi --create-home psi \
    && install -d -o psi -g psi /data

ENV DO_NOT_TRACK=1 \
    PREFECT_SERVER_ANALYTICS_ENABLED=false \
    PREFECT_HOME=/data/prefect \
    XDG_STATE_HOME=/data/state \
    PREFECT_SERVER_UI_STATIC_DIRECTORY=/data/prefect/ui \
    PSI_CONFIG=/config/psi.yaml

USER 10001:10001
WORKDIR /data
VOLUME /data
CMD ["psi-monitor", "serve"]
