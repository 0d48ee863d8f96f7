"""The model file: a schema for each version, migrations between them, and conversion to the live classes."""
