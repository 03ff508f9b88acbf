"""From what a model generated to its answer."""
