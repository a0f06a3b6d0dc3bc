"""Clusters under any metric, and new points classified by their neighbours."""
