"""A user's own recordings and labels, checked and made into a manifest."""
