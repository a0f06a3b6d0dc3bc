"""Taggers of sequences: a linear-chain CRF and a counted HMM."""
