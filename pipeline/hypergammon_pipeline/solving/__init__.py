"""The driver, its tasks, checkpoints, the order of tables, and the timed forecast."""
