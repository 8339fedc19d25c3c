"""The record of a method, and the table of them. Importing this registers ours, and loads no torch."""

from importlib import import_module

# Lists of methods have this order.
_FILES = "perturbation objects gradient surrogate sham chess integrated_gradients grad_cam action_values what_if"
for _file in (*_FILES.split(), "goal_chances", "imported", "recorded"):
    import_module(f"saliency.methods.{_file}")
