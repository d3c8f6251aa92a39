"""The Keras layers of the built-in networks. Import this before loading a `.keras` file."""

from sedflow.training.layers import heads, inputs, normalisation, recurrent

__all__ = ["heads", "inputs", "normalisation", "recurrent"]
