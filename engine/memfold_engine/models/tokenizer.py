"""Counting tokens as the app's model would."""

from functools import cache
from pathlib import Path

import tokenizers

from memfold_engine.models.files import model_file
from memfold_schemas.errors import Misconfigured


class Tokenizer:
    def __init__(self, path: str, setting: str) -> None:
        try:
            self.pieces = tokenizers.Tokenizer.from_file(path)
        except Exception as error:  # The library raises nothing narrower.
            raise Misconfigured(f"{setting}: {path} is not a tokenizer.json file") from error
        # Some files pad and cut every text to one length.
        self.pieces.no_padding()
        self.pieces.no_truncation()

    def count(self, text: str) -> int:
        return self.count_each([text])[0]

    def count_each(self, texts: list[str]) -> list[int]:
        return [len(encoding) for encoding in self.pieces.encode_batch_fast(texts, add_special_tokens=False)]


@cache
def load_tokenizer(name: str) -> Tokenizer:
    setting = "MEMFOLD_TOKENIZER"
    file = Path(name).expanduser()
    return Tokenizer(str(file) if file.is_file() else model_file(name, "tokenizer.json", setting), setting)
