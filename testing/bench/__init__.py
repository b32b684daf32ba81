"""Benchmarks. Each NAME_speed module is a program; `run` starts them."""
