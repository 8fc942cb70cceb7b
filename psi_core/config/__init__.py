"""The models of the YAML config, and its loader."""
