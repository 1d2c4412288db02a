"""A Kubernetes cluster, read through its API server."""
