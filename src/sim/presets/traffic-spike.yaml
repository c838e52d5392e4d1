# retention.bytes is tested every five minutes. The burst begins just after a check.
topic: traffic-spike
log_dir: true
end: now
duration: 2h
config:
  retention.bytes: 4MiB
  segment.bytes: 1MiB
traffic:
  - {every: 10s, records: 10, value_bytes: 1000, values: text}
  - {from: 1h 1m, until: 1h 4m, every: 500ms, records: 50, value_bytes: 1000, values: text}
  - {from: 1h 56m, until: 1h 59m, every: 500ms, records: 50, value_bytes: 1000, values: text}
