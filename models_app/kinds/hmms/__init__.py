"""Hidden Markov models and window models."""
