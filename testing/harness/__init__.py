"""Drives the built programs for the tests and the benchmark."""
