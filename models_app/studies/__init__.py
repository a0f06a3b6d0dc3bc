"""Work that spans several kinds of model."""
