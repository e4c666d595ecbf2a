# A classroom in a Hugging Face Space, from the wheel beside this file.

FROM python:3.12-slim-bookworm
COPY *.whl /wheels/
# A Space runs as user 1000, and looks at port 7860.
RUN pip install --no-cache-dir /wheels/*.whl && useradd --create-home --uid 1000 user && install -d -o user /data
USER user
WORKDIR /data
CMD ["chessmarro", "serve", "classroom", "--host", "0.0.0.0", "--port", "7860"]
