schema: 1
topic: eu.orders
topic_id: kgs9S7K9RmuueBsVU3DSTw
partition: 3
partitions: 2
log_dir: true
running: true
cluster_id: stored-scenario
node_id: 7
seed: 11
end: 2026-03-01T12:00:00Z
duration: 4h
first_check: 1m
check_interval: 10m
config:
  cleanup.policy: [compact, delete]
  retention.ms: 2h
  segment.ms: 30m
  segment.jitter.ms: 5m
traffic:
  - from: 10m
    until: 3h 30m
    every: 1m
    jitter: 30s
    batches: 2
    records: 3
    key_bytes: 4
    keys: 50
    value_bytes: 1KiB
    values: text
    tombstone_every: 10
    headers: {source: web, flag: null}
    compression: zstd
    timestamp_shift: -5s
    producer_id: 40
    producers: 2
    transactions: {batches: 4, abort_every: 3, leave_open: true}
  - {every: 10m, format: v1, key_bytes: 1, value_bytes: 65, values: random, timestamps: false, total_bytes: 500}
changes:
  - {at: 1h, leader_epoch: 2, delete_records_before: 100}
  - {at: 2h, config: {segment.ms: 10m, segment.jitter.ms: null}}
consumers:
  - {name: billing, down_from: 30m, down_for: 3h, records_per_second: 5}
faults:
  - torn-tail
  - {name: flipped-bit}
