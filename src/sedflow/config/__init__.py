"""A study's configuration: the presets, with the user's files over them."""
