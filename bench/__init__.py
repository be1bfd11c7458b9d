"""Benchmarks and comparisons of dverg against its peers, on real binaries."""
