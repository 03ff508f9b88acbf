"""What a suite's YAML can name: placeholders, item files, word lists and plugins."""
