"""The DRF door: parse, call a service, render."""
