"""Words and pictures for the terminal, a team's board and the report. Nothing is decided here."""
