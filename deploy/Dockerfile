# From the repository's root: docker build -f deploy/Dockerfile -t sinterd .
# With --build-arg TOOLCHAIN=none, the image has only the built-in optimizer, and none of LLVM.
FROM docker.io/library/debian:bookworm-slim AS build
ARG TOOLCHAIN=mlir
WORKDIR /source
COPY deploy/install-dependencies.sh deploy/
RUN deploy/install-dependencies.sh build && { [ "$TOOLCHAIN" = none ] || deploy/install-dependencies.sh toolchain; }
COPY . .
RUN make -s -j"$(nproc)" all TOOLCHAIN="$TOOLCHAIN" && strip --strip-debug build/sinter*

FROM docker.io/library/debian:bookworm-slim
ARG TOOLCHAIN=mlir
RUN apt-get update -qq \
    && DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends \
        ca-certificates curl libarchive13 libbz2-1.0 libcjson1 libcsv3 libdeflate0 liblzma5 libmicrohttpd12 libseccomp2 \
        libsqlite3-0 libssl3 libuv1 libzstd1 zlib1g \
    && { [ "$TOOLCHAIN" = none ] || DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends \
        libmlir-22 libllvm22 libstdc++6 libmimalloc2.0; } \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --uid 10001 --user-group --home-dir /var/lib/sinterd --shell /usr/sbin/nologin sinterd \
    && install -d -o sinterd -g sinterd -m 0700 /var/lib/sinterd
COPY --from=build /source/build/sinter* /usr/bin/

# By number, so that Kubernetes can tell that it is not root.
USER 10001:10001
# On this address the daemon starts only with SINTERD_TOKEN_FILE or SINTERD_NO_AUTH=true.
ENV SINTERD_LISTEN=:8080 SINTERD_DATA=/var/lib/sinterd
VOLUME /var/lib/sinterd
EXPOSE 8080
# Not /readyz: a daemon that is draining is well. A certificate will not name 127.0.0.1.
HEALTHCHECK --interval=10s --timeout=5s --start-period=60s \
    CMD curl -fsS --insecure --noproxy '*' "http${SINTERD_TLS_CERT:+s}://127.0.0.1:${SINTERD_LISTEN##*:}/healthz" || exit 1
ENTRYPOINT ["/usr/bin/sinterd"]
