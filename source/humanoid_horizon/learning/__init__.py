"""PPO and AMP for rsl_rl's stock runner, with their networks and checkpoints. The package is task-independent."""
