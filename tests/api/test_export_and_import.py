import sys

import pytest

from memfold_server.cli.main import main

EVENTS = [
    {
        "id": "1",
        "text": ' Olá,\r\n"Zé"\n',
        "time": "2025-03-02T23:30:00.123456-03:00",
        "speaker": "Ana",
        "replaces": ["007"],
    },
    {"id": "007", "text": "=cmd()", "role": "tool", "pinned": True, "importance": 0, "conversation": "c/1"},
    {"id": "3", "text": "'=x", "role": "system", "metadata": {"b": [1, None], "a": {"é": 0.5}}},
    {"id": "4", "text": "word " * 40_000, "replaces": ["3", "never, sent"]},
]


@pytest.mark.parametrize("kind", ["jsonl", "csv"])
def test_a_user_survives_export_erasure_and_import(http, user, server_url, monkeypatch, capsys, tmp_path, kind):
    def memfold(*arguments):
        monkeypatch.setattr(sys, "argv", ["memfold", *map(str, arguments)])
        with pytest.raises(SystemExit, match="0"):
            main()
        return capsys.readouterr()

    monkeypatch.setenv("MEMFOLD_URL", server_url)
    name, file = user.rpartition("/")[2], tmp_path / f"export.{kind}"
    http.post(f"{user}/events", json={"events": EVENTS}).raise_for_status()
    before = http.get(f"{user}/events").json()
    file.write_bytes(memfold("export", "--user", name, "--format", kind).out.encode())
    assert "Stored 0; 4 already there" in memfold("import", file).err
    assert http.delete(user).status_code == 204
    assert "Left out 4" in memfold("import", file).err
    assert "Stored 4" in memfold("import", file, "--restore").err
    assert http.get(f"{user}/events").json() == before
