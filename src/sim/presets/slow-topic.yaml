# A segment is deleted only whole, and this one needs a week to close.
topic: slow-topic
log_dir: true
end: now
duration: 13d
config:
  retention.ms: 12h
traffic:
  - {every: 1m, value_bytes: 150, values: text}
