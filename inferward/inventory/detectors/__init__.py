"""One detector per kind of component."""
