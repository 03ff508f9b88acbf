"""Rules for a text: each kind in `kinds/`, what they share, and the path to a verdict."""
