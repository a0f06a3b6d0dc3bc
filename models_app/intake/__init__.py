"""File bytes to a Table, and a Table to sequences, points or cases."""
