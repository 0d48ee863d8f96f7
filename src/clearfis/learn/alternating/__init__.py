"""ANFIS, MO-ANFIS and X-ANFIS: least squares for the conclusions, alternating with steps on the sets."""

from clearfis.learn.alternating.learner import learn
from clearfis.learn.alternating.settings import Settings

__all__ = ["Settings", "learn"]
