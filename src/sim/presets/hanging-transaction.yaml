# One producer dies inside a transaction. The other goes on committing behind it.
topic: hanging-transaction
log_dir: true
end: now
duration: 3h
config:
  segment.ms: 1h
traffic:
  - every: 10s
    records: 3
    value_bytes: 150
    values: text
    transactions: {batches: 4, abort_every: 10}
  - every: 1m
    until: 1h 30m
    value_bytes: 150
    values: text
    transactions: {batches: 5, leave_open: true}
