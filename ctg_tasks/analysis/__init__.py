"""From saved runs to rows, places, comparisons and the best step: values and codes, no words."""
