"""Turns spec files, releases and overlays into a model."""
