"""The game itself: slow, obvious, and the yardstick for every kernel."""
