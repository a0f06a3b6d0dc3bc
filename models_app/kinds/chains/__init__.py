"""Markov chains: what follows what."""
