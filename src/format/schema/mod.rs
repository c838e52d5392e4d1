//! The records of Kafka's internal topics, decoded from one table of layouts.
