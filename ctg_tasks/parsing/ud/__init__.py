"""The rewrite of spaCy's English trees, which follow ClearNLP, into Universal Dependencies."""
