"""Inferward: which advisories reach a language-model server, and why."""
