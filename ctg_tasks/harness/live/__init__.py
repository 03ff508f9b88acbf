"""Scoring a model that is in memory, and may still be in training."""
