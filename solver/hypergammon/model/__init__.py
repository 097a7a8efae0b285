"""The game as mathematics: the index, what each table means, and how it is iterated."""
