"""Text that keeps a constraint and says nothing: loops, word lists, filler and frames."""
