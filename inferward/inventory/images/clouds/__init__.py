"""Credentials for the registries of AWS, Google Cloud and Azure, from the identity at hand."""
