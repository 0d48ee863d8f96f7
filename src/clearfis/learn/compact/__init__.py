"""A few short rules on one shared vocabulary, added up from a baseline."""

from clearfis.learn.compact.learner import Result, Settings, learn

__all__ = ["Result", "Settings", "learn"]
