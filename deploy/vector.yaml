# Ships log files to the stream `app`:  vector --config vector.yaml
# Put the token in the file /etc/vector/secrets/token.

secret:
  indexer:
    type: directory
    path: /etc/vector/secrets
    remove_trailing_whitespace: true

sources:
  app:
    type: file
    # With the rotated file, so that its end is read after a stop.
    include: [/var/log/app/*.log, /var/log/app/*.log.1]
    # By default, files with the same first line are taken for one. Rotate by renaming, not with copytruncate.
    fingerprint:
      strategy: device_and_inode
    # Longer lines are discarded. The default is 100 KB.
    max_line_bytes: 1048576
    # A stack trace stays with its entry, and so in one batch. Only entries that start with an ISO date wait for one.
    multiline:
      mode: continue_through
      start_pattern: '^\[?\d{4}-\d\d-\d\d[T ]\d\d:\d\d'
      condition_pattern: '^(\s|Caused by: |Traceback \(most|During handling of|The above exception |[\w.$]+(Error|Exception)(:|$))'
      timeout_ms: 1000

transforms:
  identified:
    type: remap
    inputs: [app]
    # By the ids the service knows a batch that is sent again. `file` keeps apart the stack traces of different files.
    # `timestamp` is when the line was read. Without it, the line's own time counts.
    source: |
      . = {"message": .message, "file": .file, "log.record.uid": uuid_v4()}

sinks:
  indexer:
    type: http
    inputs: [identified]
    uri: http://127.0.0.1:8750/v1/streams/app/items?kind=log&field=message
    auth:
      strategy: bearer
      token: SECRET[indexer.token]
    encoding:
      codec: json
    compression: zstd
    # One request at a time keeps the order.
    request:
      concurrency: 1
    # The file's checkpoint moves only once the service has the lines.
    acknowledgements:
      enabled: true
