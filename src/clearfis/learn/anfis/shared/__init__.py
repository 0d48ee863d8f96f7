"""X-ANFIS whose rules share a few terms on each input."""
