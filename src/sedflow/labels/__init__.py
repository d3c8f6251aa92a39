"""Label files as users bring them and take them away."""
