//! Builds Kafka log directories for tests, without a broker.
