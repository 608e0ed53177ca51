FROM python:3.14-slim AS dependencies
ENV UV_NO_CACHE=1 UV_COMPILE_BYTECODE=1 UV_SYSTEM_PYTHON=1 PYTHONUNBUFFERED=1
RUN pip install --no-cache-dir "uv>=0.14,<1"
# A new volume takes the owner of the folder it is mounted on.
RUN useradd --create-home --uid 1000 stepsight \
    && install -d -o stepsight -g stepsight /library /home/stepsight/.cache /src
WORKDIR /src
# Several GB, so in a layer that a change to the code leaves alone.
COPY pyproject.toml .
RUN uv pip install -r pyproject.toml

FROM dependencies AS test
RUN uv pip install --group dev
COPY --chown=stepsight . .
RUN uv pip install --no-deps --editable .
USER stepsight
CMD ["pytest"]

FROM dependencies AS api
RUN --mount=target=/src uv pip install --no-deps .
USER stepsight
WORKDIR /home/stepsight
ENV STEPSIGHT_LIBRARY=/library
EXPOSE 8000
HEALTHCHECK --interval=10s --timeout=10s --start-period=5m \
    CMD ["python", "-c", "from urllib.request import urlopen; urlopen('http://127.0.0.1:8000/readyz')"]
ENTRYPOINT ["stepsight"]
CMD ["serve", "--host", "0.0.0.0", "--port", "8000"]
