//! What is known about a segment, a partition and a broker.
