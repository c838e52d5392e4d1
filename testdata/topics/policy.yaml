topics:
  "*": {deadline: 30d, outage: 1d}
  ledger: {deadline: none, keep_at_least: 365d, reason: required by the auditors}
  scratch-*: {allow: [change-deletes-data]}
