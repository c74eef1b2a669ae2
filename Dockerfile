ARG BASE=docker.io/library/debian:13-slim

FROM ${BASE} AS build
WORKDIR /src
COPY scripts scripts
RUN scripts/install build
COPY . .
# Not stripped, so that /debug/tasks can name functions.
RUN cmake --preset release \
 && cmake --build build --target weftd --parallel "$(nproc)" \
 && cmake --install build --component weftd --prefix /out
RUN scripts/packages-of /out/bin/weftd >/out/packages

FROM ${BASE}
COPY --from=build /out/packages /tmp/packages
RUN apt-get -qq update \
 && DEBIAN_FRONTEND=noninteractive xargs apt-get -qq install --no-install-recommends </tmp/packages \
 && rm -rf /tmp/packages /var/cache/apt/* /var/lib/apt/lists/*
COPY --from=build /out/bin/weftd /usr/local/bin/weftd
COPY deploy/image/weftd.yaml /etc/weft/weftd.yaml

# A default rather than a setting, so that it outlasts a mounted file and yields to its `listen`.
ENV WEFT_DEFAULT_HOST=*
USER 65532:65532
EXPOSE 8080 8081
HEALTHCHECK --interval=10s --timeout=5s \
  CMD ["/usr/local/bin/weftd", "--config", "/etc/weft/weftd.yaml", "--health-check"]
ENTRYPOINT ["/usr/local/bin/weftd", "--config", "/etc/weft/weftd.yaml"]
