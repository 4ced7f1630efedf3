# The default target serves on the CPU; `--target cuda` adds the GPU's kernels, and takes its driver from the host.
ARG BASE_IMAGE=python:3.11-slim-bookworm

FROM ${BASE_IMAGE} AS build
WORKDIR /source
COPY pyproject.toml constraints.txt README.md ./
COPY client/opwire client/opwire
COPY service/opwire_service service/opwire_service
RUN python -m venv /opt/opwire && /opt/opwire/bin/pip install --no-cache-dir --constraint constraints.txt .

FROM build AS build-cuda
RUN /opt/opwire/bin/pip install --no-cache-dir --constraint constraints.txt '.[cuda]'

FROM ${BASE_IMAGE} AS runtime
# Compiled kernels suit one processor, so they are cached at run time: in /tmp if that can be written, or not at all.
ENV PATH=/opt/opwire/bin:/usr/local/bin:/usr/bin:/bin OPWIRE_HOST=0.0.0.0 XDG_CACHE_HOME=/tmp
USER 10001:10001
EXPOSE 8000
HEALTHCHECK --interval=10s --start-period=30s \
    CMD ["python", "-m", "opwire_service.probe"]
ENTRYPOINT ["opwire"]
CMD ["serve"]

FROM runtime AS cuda
ENV NVIDIA_VISIBLE_DEVICES=all NVIDIA_DRIVER_CAPABILITIES=compute,utility
COPY --from=build-cuda /opt/opwire /opt/opwire

FROM runtime AS cpu
COPY --from=build /opt/opwire /opt/opwire
