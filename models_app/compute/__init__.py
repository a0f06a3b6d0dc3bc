"""The algorithms: numpy in, frozen dataclasses out."""
