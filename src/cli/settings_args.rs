//! The flags that supply settings.
