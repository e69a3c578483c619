"""The pipeline: ingest, compress, read and erase, over whichever servers the settings name."""

import os

# Each library reads its switch when it loads, so they are set before any of them can.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
os.environ.setdefault("TOKENIZERS_PARALLELISM", "false")
