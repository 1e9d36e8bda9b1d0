"""Fuzz targets for our own parsers: `make fuzz TARGET=records`. Each module named here has `parsers()`."""

TARGETS = ("messages", "field_paths", "markup", "vocabularies", "records", "snapshots", "models")
