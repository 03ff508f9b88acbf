"""What every layer shares: verdicts, notes, settings, errors and seeded draws."""
