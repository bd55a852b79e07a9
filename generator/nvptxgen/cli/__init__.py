"""Parses arguments and prints. Each command is a module with a `run`, imported when used."""
