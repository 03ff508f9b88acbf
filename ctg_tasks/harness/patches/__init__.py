"""All that we change in lm-eval, transformers and their helpers.

Each module gives its reason. `tests/harness/patches/` shows each fault in the stock code, so a
test there fails once upstream changes, and the patch can then go.
"""
