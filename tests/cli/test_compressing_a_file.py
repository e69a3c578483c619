import json
import subprocess
import sys
from pathlib import Path

CHAT = Path(__file__).parents[2] / "examples" / "chat.jsonl"
TWO_USERS = "user,text\nana,I like jazz.\nben,I like opera.\n"


def test_the_memory_goes_to_standard_output_and_the_figures_to_standard_error(memfold):
    result = memfold("compress", CHAT, "--budget", 600, "--json")
    context = json.loads(result.out)
    assert 0 < context["tokens"] <= 600
    assert "Topics: " in result.err
    assert f"before, {context['tokens']} after" in result.err


def test_a_file_of_several_users_needs_a_choice(memfold):
    refused = memfold("compress", "-", stdin=TWO_USERS)
    assert (refused.code, refused.out) == (1, "")
    assert "--user" in refused.err
    chosen = memfold("compress", "-", "--user", "ben", stdin=TWO_USERS).out
    assert "opera" in chosen
    assert "jazz" not in chosen


def test_a_missing_or_empty_file_is_named(memfold):
    assert memfold("compress", "gone.json").err == "memfold: gone.json: No such file or directory\n"
    assert memfold("compress", "-").err == "memfold: standard input holds no events\n"


def test_help_imports_nothing_numeric():
    code = "from memfold_server.cli.main import main; main()"
    result = subprocess.run([sys.executable, "-X", "importtime", "-c", code, "--help"], capture_output=True, text=True)
    assert "compress" in result.stdout
    assert "numpy" not in result.stderr
