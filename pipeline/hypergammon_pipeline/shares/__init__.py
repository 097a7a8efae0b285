"""What a worker does with its share of a table, which is all of it unless the table is split."""
