//! From a source to the model.
