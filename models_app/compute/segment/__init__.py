"""Image segmentation: colour clusters, smoothed by a Potts field."""
