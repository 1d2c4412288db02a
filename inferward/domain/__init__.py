"""The product's words as frozen types."""
