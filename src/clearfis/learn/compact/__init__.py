"""Compact rules: a baseline and a few short rules that recur."""

from clearfis.learn.compact.learner import Settings, learn
from clearfis.learn.compact.problem import Limits

__all__ = ["Limits", "Settings", "learn"]
