"""What every layer shares: events, the time grid, settings and errors."""
