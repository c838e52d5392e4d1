# One device's clock is a month ahead, and the broker accepts that, as releases before 4.0 do.
topic: future-timestamp
log_dir: true
end: now
duration: 12h
config:
  retention.ms: 2h
  segment.ms: 1h
  segment.bytes: 1MiB
  message.timestamp.after.max.ms: 365d
traffic:
  - {every: 10s, records: 16, value_bytes: 200, values: text}
  - {from: 4h, until: 4h 1s, every: 1h, value_bytes: 200, values: text, timestamp_shift: 30d}
