# docker build --build-context weft=../.. -t orders .
# The context `weft` is Weft's source: a folder or a git URL.
ARG BASE=docker.io/library/debian:13-slim

FROM ${BASE} AS build
COPY --from=weft . /weft
RUN /weft/scripts/install build \
 && apt-get -qq install --no-install-recommends libpq-dev \
 && cmake -G Ninja -S /weft -B /tmp/weft \
 && cmake --build /tmp/weft --parallel "$(nproc)" \
 && cmake --install /tmp/weft
COPY . /src
RUN cmake -G Ninja -S /src -B /out -DCMAKE_BUILD_TYPE=Release \
 && cmake --build /out --target orders --parallel "$(nproc)" \
 && /weft/scripts/packages-of /out/orders >/out/packages

FROM ${BASE}
COPY --from=build /out/packages /tmp/packages
RUN apt-get -qq update \
 && xargs apt-get -qq install --no-install-recommends </tmp/packages \
 && rm -rf /tmp/packages /var/lib/apt/lists/*
COPY --from=build /out/orders /usr/local/bin/orders
COPY orders.yaml /etc/orders/orders.yaml

ENV WEFT_DEFAULT_HOST=*
USER 65532:65532
EXPOSE 8080 8081
HEALTHCHECK CMD ["orders", "--config", "/etc/orders/orders.yaml", "--health-check"]
ENTRYPOINT ["orders", "--config", "/etc/orders/orders.yaml"]
