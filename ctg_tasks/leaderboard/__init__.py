"""From saved runs to rows, ranks, comparisons, tables and a team's own board."""
