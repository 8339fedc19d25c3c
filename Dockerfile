FROM python:3.11-slim-bookworm

RUN apt-get update \
    && apt-get install -y --no-install-recommends stockfish gnugo libgomp1 \
    && rm -rf /var/lib/apt/lists/*

# With PyTorch's index of CPU builds here, the image is several gigabytes smaller.
ARG EXTRAS=s3,lander,minigrid,highway,onnx
ARG TORCH_INDEX=
COPY requirements.lock /source/
RUN pip install --no-cache-dir --no-deps ${TORCH_INDEX:+--index-url "$TORCH_INDEX"} "$(grep '^torch==' /source/requirements.lock)"
COPY . /source
RUN pip install --no-cache-dir --constraint /source/requirements.lock "/source[$EXTRAS]" \
    && useradd --create-home --home-dir /data secondguess \
    && chmod 700 /data

USER secondguess
WORKDIR /data
ENV SECONDGUESS_HOME=/data
VOLUME /data
EXPOSE 8000
ENTRYPOINT ["secondguess"]
CMD ["serve", "--host", "0.0.0.0"]
