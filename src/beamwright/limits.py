"""Sizes past which input is refused. docs/formats.md lists them."""

MAX_FACTS = 100
MAX_VALUE_CHARACTERS = 1_000
MAX_TEXT_CHARACTERS = 10_000
MAX_BEAM = 100
MAX_TOKENS = 2_000
MAX_TEXT_PAIRS = 20_000_000  # Of an output and a reference, in one scoring.
