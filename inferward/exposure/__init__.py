"""The pure core: deployments and advisories in, findings and a plan out."""
