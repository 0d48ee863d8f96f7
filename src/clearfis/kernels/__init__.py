"""Numba functions on plain arrays: no objects and no validation."""
