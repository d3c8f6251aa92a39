"""Sound event detection as a cached, reproducible workflow."""
