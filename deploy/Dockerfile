# From the repository's root: docker build -f deploy/Dockerfile -t unscatter .

FROM debian:12 AS build
ARG CUDA=13-0
ADD https://developer.download.nvidia.com/compute/cuda/repos/debian12/x86_64/cuda-keyring_1.1-1_all.deb /tmp/keyring.deb
RUN apt-get update \
    && apt-get install -y --no-install-recommends ca-certificates /tmp/keyring.deb \
    && apt-get update \
    && apt-get install -y --no-install-recommends "cuda-nvcc-${CUDA}" "cuda-nvtx-${CUDA}"
ENV PATH=/usr/local/cuda/bin:$PATH
# Machine code for each generation, since a container would lose the driver's own at every start.
ARG CUDAARCHS="75-real;80-real;86-real;90-real;100-real;120"
WORKDIR /source
COPY . .
RUN nvcc --version && ./run build && deploy/runtime-packages build/bin/unscatter > /packages

FROM debian:12-slim
COPY --from=build /packages /tmp/packages
RUN apt-get update \
    && xargs -a /tmp/packages apt-get install -y --no-install-recommends \
    && rm -rf /var/lib/apt/lists/* /tmp/packages
COPY --from=build /source/build/bin/unscatter /usr/local/bin/unscatter
USER 10001:10001
# These addresses need TLS and authentication, or else UNSCATTER_INSECURE=true.
ENV UNSCATTER_LISTEN=0.0.0.0:50051 \
    UNSCATTER_METRICS=0.0.0.0:9464 \
    UNSCATTER_LOG_FORMAT=json \
    NVIDIA_DRIVER_CAPABILITIES=compute
EXPOSE 50051 9464
HEALTHCHECK --interval=10s --start-period=60s CMD ["bash", "-c", \
    "exec 3<>/dev/tcp/127.0.0.1/9464 && printf 'GET /readyz HTTP/1.0\\r\\n\\r\\n' >&3 && grep -q '^HTTP/1.. 200' <&3"]
ENTRYPOINT ["unscatter"]
CMD ["serve", "--device", "cuda"]
