"""Turns a model into the text of files. Decisions are made here; templates only lay them out."""
