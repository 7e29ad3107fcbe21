"""The MDP terms of the transport tasks. Those in ``streams`` apply to any task that consists of stages."""
