"""Whole jobs on a user's table or series. Each command calls one of them."""
