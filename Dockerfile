# The service alone: no training libraries. BASE needs Python 3.14, with venv. See docs/deployment.md.
ARG BASE=python:3.14-slim

FROM ${BASE} AS build
# For a network that inspects TLS: the path of its certificates.
ARG PIP_CERT
COPY serving/requirements.txt /tmp/
RUN python3 -m venv /opt/prognosig && /opt/prognosig/bin/pip install --no-cache-dir -r /tmp/requirements.txt
COPY . /src
RUN /opt/prognosig/bin/pip install --no-cache-dir --no-deps /src

FROM ${BASE}
COPY --from=build /opt/prognosig /opt/prognosig
RUN useradd --create-home --uid 10001 prognosig && install -d -o prognosig /data
USER 10001
ENV PATH=/opt/prognosig/bin:$PATH PROGNOSIG_HOME=/data
EXPOSE 3000
HEALTHCHECK --start-period=60s \
    CMD ["python", "-c", "import urllib.request; urllib.request.urlopen('http://127.0.0.1:3000/readyz')"]
# On this address the service refuses to start without PROGNOSIG_API_KEYS.
CMD ["prognosig", "serve", "--host", "0.0.0.0"]
