# Forwards OTLP logs to the stream `app`:  INDEXER_TOKEN=... otelcol-contrib --config otel-collector.yaml

receivers:
  otlp:
    protocols:
      grpc:
        endpoint: 127.0.0.1:4317
      http:
        endpoint: 127.0.0.1:4318

processors:
  # By these ids the service knows a batch that is sent again.
  transform:
    log_statements:
      - set(log.attributes["log.record.uid"], UUID()) where log.attributes["log.record.uid"] == nil

extensions:
  file_storage:
    directory: /var/lib/otelcol-contrib/queue
    create_directory: true

exporters:
  # Older Collectors call it `otlphttp`.
  otlp_http:
    logs_endpoint: http://127.0.0.1:8750/v1/streams/app/v1/logs?kind=log
    headers:
      Authorization: Bearer ${env:INDEXER_TOKEN}
    retry_on_failure:
      # Never give up on a batch.
      max_elapsed_time: 0s
    sending_queue:
      # Make senders wait when the queue is full. By default their logs are rejected.
      block_on_overflow: true
      # By default the queue is in memory, and lost if the Collector stops.
      storage: file_storage
      # One request at a time keeps the order.
      num_consumers: 1

service:
  extensions: [file_storage]
  pipelines:
    logs:
      receivers: [otlp]
      processors: [transform]
      exporters: [otlp_http]
