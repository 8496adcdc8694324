"""A regular package, so that the `tests` that ppi-python installs does not take its place."""
