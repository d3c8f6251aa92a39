"""The public corpora: where they come from, and how they become manifests."""
