"""The architectures, in plain Keras."""
