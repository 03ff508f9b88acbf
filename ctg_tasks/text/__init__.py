"""An answer's characters, words, sentences and keyword matches."""
