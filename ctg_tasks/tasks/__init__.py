"""From a task's YAML and data to its items."""
