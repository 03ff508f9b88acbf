"""The dependency parse of an answer, in Universal Dependencies."""
