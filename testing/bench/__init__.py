"""Benchmarks. Each module that has a main() is a program; `run` starts them."""
