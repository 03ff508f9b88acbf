"""From verdicts to figures, each with an error that follows the sampling."""
