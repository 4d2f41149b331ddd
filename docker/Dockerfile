# Build from the repository's root: docker build -f docker/Dockerfile -t pathkb .
FROM python:3.11-slim

COPY pyproject.toml README.md LICENSE /source/
COPY engine /source/engine
COPY loaders /source/loaders
COPY cypher /source/cypher
RUN pip install --no-cache-dir "/source[dask]" && rm -r /source

RUN useradd --create-home --uid 1000 pathkb && install -d -o pathkb /workspace /data
USER pathkb
# Compiled kernels are kept with the models, so a new container does not compile them again.
ENV PATHKB_WORKSPACE=/workspace NUMBA_CACHE_DIR=/workspace/compiled
WORKDIR /data
ENTRYPOINT ["pathkb"]
