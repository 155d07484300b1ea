# Any Debian-based image with python3 (3.11 or later) and its venv module.
ARG BASE=python:3.12-slim

FROM ${BASE} AS build
ENV PIP_NO_CACHE_DIR=1 PIP_DISABLE_PIP_VERSION_CHECK=1
WORKDIR /source
RUN python3 -m venv /opt/ragas-action

# For a package mirror: --secret id=pip,src=pip.conf. pip compiles the bytecode as it installs.
COPY requirements/all.txt requirements/
RUN --mount=type=secret,id=pip,target=/etc/pip.conf \
    /opt/ragas-action/bin/pip install --require-hashes --no-deps -r requirements/all.txt

COPY pyproject.toml README.md LICENSE ./
COPY src src
COPY templates templates
RUN --mount=type=secret,id=pip,target=/etc/pip.conf \
    /opt/ragas-action/bin/pip install --no-deps . \
 && /opt/ragas-action/bin/pip check \
 && /opt/ragas-action/bin/pip uninstall --yes pip

FROM ${BASE}
# A CI system's checkout belongs to another user than the container's, which git would refuse.
RUN apt-get update \
 && apt-get install --yes --no-install-recommends ca-certificates git \
 && rm -rf /var/lib/apt/lists/* \
 && git config --system safe.directory '*' \
 && install -d -m 1777 /work \
 && ln -s /opt/ragas-action/bin/ragas-action /usr/local/bin/
# The environment stays off PATH, so a target's `python` is the image's own.
COPY --from=build /opt/ragas-action /opt/ragas-action

LABEL org.opencontainers.image.title="ragas-action" \
      org.opencontainers.image.description="Scores a RAG application with ragas and gates on regressions" \
      org.opencontainers.image.licenses="Apache-2.0"
# Any user id will do: none needs an entry in /etc/passwd, or a writable folder other than /tmp.
ENV HOME=/tmp USER=ragas-action
USER 10001
WORKDIR /work
# As process 1, Python takes SIGINT, and would not take SIGTERM before a run has begun.
STOPSIGNAL SIGINT
# No ENTRYPOINT: GitLab and Jenkins start a shell of their own.
CMD ["ragas-action", "job"]
