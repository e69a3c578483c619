import json

import pytest

from memfold import read_events


@pytest.fixture
def read(tmp_path):
    """Writes text, bytes or a JSON value to a file and reads its events."""

    def read(content, name="file", **options):
        if not isinstance(content, str | bytes):
            content = json.dumps(content)
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return list(read_events(name, **options))

    return read
