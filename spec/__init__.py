"""The spec, installed as the package data of `nvptxgen.spec`."""
