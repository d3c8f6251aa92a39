"""The Keras layers of the built-in networks."""
