"""Generated recordings, whose labels are exact."""
