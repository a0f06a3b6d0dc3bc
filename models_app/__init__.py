"""The product. docs/architecture.md describes its layers."""
