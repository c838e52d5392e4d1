# The power fails in the middle of an append.
topic: crash
running: true
end: now
duration: 3h 30m
config:
  segment.ms: 1h
traffic:
  - {every: 5s, records: 5, key_bytes: 6, keys: 500, value_bytes: 150, values: text, producers: 3}
faults: [torn-tail]
