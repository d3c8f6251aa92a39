"""For each kind of model: its batches, its loss and its schedule."""
