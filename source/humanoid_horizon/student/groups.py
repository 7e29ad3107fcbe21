"""The observation groups of a student."""

STUDENT_GROUPS = ("body", "image", "instruction")
"""All the inputs of a student. The last column of ``body`` is 1 in the steps in which the image is new."""
