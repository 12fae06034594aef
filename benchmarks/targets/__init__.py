"""The SDK measured against its targets. Start it with `benchmarks/run`."""
