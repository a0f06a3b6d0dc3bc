"""Markov chains: counting, and what follows from the counts."""
