"""Learners: arrays in, FuzzySystem out."""
