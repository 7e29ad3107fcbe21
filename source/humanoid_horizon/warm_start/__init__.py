"""The warm start: a scripted controller, a residual policy trained on it, and their distillation into a flat policy.

The controller plus the residual policy is the expert. Stored and logged names call the controller ``guide``. The
transport tasks never import this package.
"""
