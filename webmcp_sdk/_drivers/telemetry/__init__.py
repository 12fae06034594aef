"""OpenTelemetry providers and their export."""
