"""The camera students: language, perception, mapping, planning, control, and their tasks and training."""
