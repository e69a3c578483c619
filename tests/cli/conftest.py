import io
import sys
import uuid
from types import SimpleNamespace

import pytest

from memfold_server.cli.main import main


@pytest.fixture
def memfold(monkeypatch, capsys):
    """Runs the command in this process, which spares each test a second of imports."""

    def run(*arguments, stdin=""):
        monkeypatch.setattr(sys, "argv", ["memfold", *map(str, arguments)])
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(stdin.encode())))
        with pytest.raises(SystemExit) as exit:
            main()
        out, err = capsys.readouterr()
        return SimpleNamespace(code=exit.value.code, out=out, err=err)

    return run


@pytest.fixture
def user(server_url, monkeypatch):
    """A new user of a running server."""
    monkeypatch.setenv("MEMFOLD_URL", server_url)
    return uuid.uuid4().hex
