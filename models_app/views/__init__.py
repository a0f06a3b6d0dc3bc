"""The pages. Their forms send changes to the API, so that each change has one route."""
