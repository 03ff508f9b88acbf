"""The one scoring path: items and responses, to verdicts, to figures with a signature."""
