"""Clustering: medoids, k-means and fuzzy c-means, and how well each fits."""
