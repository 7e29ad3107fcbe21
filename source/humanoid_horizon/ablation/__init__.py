"""The ablation study: training runs that each omit one mechanism, and their table and learning curves."""
