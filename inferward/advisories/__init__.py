"""Where advisories come from: the built-in catalogue and users' own rules."""
