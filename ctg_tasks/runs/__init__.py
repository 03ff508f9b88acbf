"""The saved run: its one reader and one writer, whose it is, and scoring it again."""
