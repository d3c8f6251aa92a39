"""A person's verdicts on what a detector found: asking for them, and setting thresholds."""
