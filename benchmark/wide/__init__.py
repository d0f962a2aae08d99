"""Benchmarks of every request family, command and plugin, on small and large inputs."""
