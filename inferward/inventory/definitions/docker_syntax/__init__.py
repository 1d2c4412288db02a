"""What `docker run` and Compose write alike: ports, mounts, variables, privileges and images."""
