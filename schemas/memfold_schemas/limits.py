"""The stated limits on input. Each is set well above real use."""

TEXT_BYTES = 1024 * 1024
METADATA_BYTES = 64 * 1024
METADATA_DEPTH = 16
# At four bytes a character, a name of this length still fits the 2,704 bytes that Postgres can index.
NAME_CHARACTERS = 256
REPLACED_EVENTS = 100
BATCH_EVENTS = 10_000
BODY_BYTES = 32 * 1024 * 1024
BODY_PAUSE_SECONDS = 30
QUERY_CHARACTERS = 8_000
BUDGET_TOKENS = 1_000_000
PAGE_EVENTS = 10_000
PAGE_CHARACTERS = 16_000_000
