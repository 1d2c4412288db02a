"""From a container's command to the server's flags and environment."""
