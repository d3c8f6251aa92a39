"""Turns a study's configuration into jobs, each named by a digest of what decides its result."""
