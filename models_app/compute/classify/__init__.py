"""Classifiers of rows and of texts, and their cross-validation."""
