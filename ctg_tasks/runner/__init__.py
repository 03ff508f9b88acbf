"""`ctg run`: evaluating saved models and training folders, with a cache keyed on the weights."""
