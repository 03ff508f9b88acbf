"""Our back ends for lm-eval, and any of its own as `ctg run` loads them."""
