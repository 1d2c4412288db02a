"""What a deployment is made of: its image, components, launch and model."""
