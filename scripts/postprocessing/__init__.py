"""The views of scripts/results.py. Each has `add_options` and `main`."""
