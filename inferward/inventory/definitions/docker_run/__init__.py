"""A pasted `docker run` line, or a script that runs containers."""
