"""The items of each task: pinned downloads, built-in data, seeded samplers and users' files."""
