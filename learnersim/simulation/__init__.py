"""The agent, its developmental clock, its input and its snapshots."""
