# For a CPU or an NVIDIA GPU:   docker build -t chessmarro .
# For a CPU alone, far smaller: docker build -t chessmarro --build-arg TORCH_BUILD=cpu .
# TORCH_BUILD=cu126 suits a P100, or a driver older than 580.

FROM python:3.12-slim-bookworm AS base
ARG TORCH_BUILD=
RUN pip install --no-cache-dir numpy \
    && pip install --no-cache-dir "torch==2.11.*" ${TORCH_BUILD:+--index-url https://download.pytorch.org/whl/$TORCH_BUILD}

FROM base AS build
COPY --from=rust:1.95-slim-bookworm /usr/local/cargo /usr/local/cargo
COPY --from=rust:1.95-slim-bookworm /usr/local/rustup /usr/local/rustup
ENV RUSTUP_HOME=/usr/local/rustup CARGO_HOME=/usr/local/cargo PATH=/usr/local/cargo/bin:$PATH
RUN apt-get update && apt-get install -y --no-install-recommends build-essential
COPY . /source
RUN pip wheel --no-deps --wheel-dir /wheels /source

FROM base
COPY --from=build /wheels /wheels
RUN pip install --no-cache-dir /wheels/*.whl && useradd --create-home --uid 1000 user && install -d -o user /data
USER user
WORKDIR /data
EXPOSE 7860
ENTRYPOINT ["chessmarro"]
CMD ["serve", "classroom", "--host", "0.0.0.0", "--port", "7860"]
