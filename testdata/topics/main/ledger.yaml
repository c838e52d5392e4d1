apiVersion: kafka.strimzi.io/v1beta2
kind: KafkaTopic
metadata:
  name: ledger
spec:
  partitions: 3
  replicas: 3
  config:
    retention.ms: 31536000000
    segment.ms: 86400000
