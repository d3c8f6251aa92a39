"""From frame scores to events: VADs, decoders and their tuning."""
