"""What definitions and live sources have in common, and which of their containers serve."""
