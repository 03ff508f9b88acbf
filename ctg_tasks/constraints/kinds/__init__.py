"""One file for each kind of constraint. `ctg_tasks/__init__.py` imports, and so registers, them."""
