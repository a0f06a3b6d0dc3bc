"""A Table and the roles of its columns to Sequences."""
