"""The detector: its networks, their windows and the fusion of their scores."""
