"""Bayesian networks and Markov random fields: their factors, structure, inference and learning."""
