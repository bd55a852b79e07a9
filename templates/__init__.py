"""The Mako templates, installed as the package data of `nvptxgen.templates`."""
