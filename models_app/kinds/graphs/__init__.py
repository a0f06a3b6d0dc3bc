"""Bayesian networks and Markov random fields."""
