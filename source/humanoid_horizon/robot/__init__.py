"""The description of a robot, the paper's humanoid, and the kinematics, symmetry and USD derived from a description."""
