"""A module for each kind of feature, with its settings and its extraction."""
