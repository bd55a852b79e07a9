"""PTX itself: its instructions as types, a parser, and an interpreter for one warp."""
