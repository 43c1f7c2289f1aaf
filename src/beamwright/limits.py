"""Sizes past which input is refused. docs/formats.md lists the main ones."""

MAX_FACTS = 100
MAX_VALUE_CHARACTERS = 1_000
MAX_TEXT_CHARACTERS = 10_000
MAX_REPORTED_TEXTS = 5_000  # On the page that `check` writes; it counts the others.
MAX_BEAM = 100
MAX_TOKENS = 2_000
MAX_PROMPT_TOKENS = 32_768  # For a pretrained model that states no limit of its own.
MAX_PHRASES = 100  # That one text must hold, or must not.
MAX_BOOK_BYTES = 5_000_000
MAX_CONDITIONS = 50  # Of one phrase of a phrasebook.
MAX_SCORED_CHARACTERS = 100_000
MAX_TEXT_PAIRS = 20_000_000  # Of an output and a reference, in one scoring.

# A table may hold columns that are never spoken, so reading allows far more than a record may say.
MAX_CELL_CHARACTERS = 1_000_000
MAX_LINE_CHARACTERS = 10_000_000
MAX_COLUMNS = 20_000  # Also the values in one row, with lists and nested objects spread out.
MAX_NESTING = 10
MAX_JSON_VALUE_CHARACTERS = 100_000_000
MAX_WORKBOOK_BYTES = 2_000_000_000  # Unpacked.

# The server; docs/serving.md lists these.
MAX_REQUEST_BYTES = 1_000_000
MAX_REQUEST_RECORDS = 1_000
MAX_QUEUED_RECORDS = 4_000
# Of a record's spoken facts. One record's work is never interrupted, so these bound how long others wait.
MAX_SERVED_CHARACTERS = 10_000
MAX_EXPLAINED_CHARACTERS = 3_000
MAX_TABLE_BYTES = 5_000_000
MAX_TABLE_UNPACKED_BYTES = 20_000_000
MAX_TABLE_ROWS = 5_000
MAX_TABLE_SECONDS = 20
MAX_UPLOAD_SECONDS = 30
MAX_SHUTDOWN_SECONDS = 60
