"""memfold-client is built and installed as a user would do it. The installers fetch its dependencies."""

import os
import shutil
import subprocess
import sys
import tomllib
import zipfile
from pathlib import Path

import pytest

from memfold import Client
from tests.support.processes import Memfold, need, wait_until
from tests.support.servers import Redis

ROOT = Path(__file__).parents[2]
APP = Path(__file__).with_name("light_app.py")
MOST_BYTES = 40_000_000


def run(program, *arguments, **options):
    subprocess.run([need(program), *map(str, arguments)], check=True, **options)


def project(folder):
    return tomllib.loads((folder / "pyproject.toml").read_text(encoding="utf-8"))["project"]


def files_of(wheel):
    with zipfile.ZipFile(wheel) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    folder = tmp_path_factory.mktemp("dist")
    # uv builds the sdist first, and then the wheel from the sdist, away from the repository.
    run("uv", "build", ROOT / "producer", "--out-dir", folder)
    return next(folder.glob("*.whl"))


@pytest.fixture(scope="module")
def git_url(tmp_path_factory):
    """A repository of the working tree's files, so that changes are tested before they are committed."""
    folder = tmp_path_factory.mktemp("repository")
    for name in ("producer", "schemas"):
        shutil.copytree(ROOT / name, folder / name, ignore=shutil.ignore_patterns("__pycache__", ".*"))
    env = {"GIT_CONFIG_GLOBAL": os.devnull}
    run("git", "init", cwd=folder, env=env)
    run("git", "add", ".", cwd=folder, env=env)
    run("git", "-c", "user.name=test", "-c", "user.email=test@example.com", "commit", "-m", "Test", cwd=folder, env=env)
    return f"git+{folder.as_uri()}#subdirectory=producer"


@pytest.fixture(scope="module")
def stack(postgres_server):
    """The settings with which an app finds a running server and a worker's Redis."""
    database = postgres_server.new_database()
    with Redis() as stream:
        env = {"MEMFOLD_DATABASE_URL": database, "MEMFOLD_REDIS_URL": stream.url}
        with Memfold.serve(env) as server, Memfold.worker(env, "--concurrency", 1):
            yield {"MEMFOLD_URL": server.url, "MEMFOLD_REDIS_URL": stream.url}
    postgres_server.drop_database(database)


@pytest.mark.parametrize("source", ["wheel", "git_url"])
def test_a_clean_install_is_small_and_sends_over_http_and_redis(source, request, stack, user, tmp_path):
    environment = tmp_path / "environment"
    python = environment / "bin" / "python"
    run("uv", "venv", "--python", sys.executable, environment)
    # pip compiles bytecode by default, so the size includes it.
    run("uv", "pip", "install", "--python", python, "--compile-bytecode", request.getfixturevalue(source))
    assert sum(path.lstat().st_size for path in environment.rglob("*")) <= MOST_BYTES

    subprocess.run([python, "-I", APP, user], env=stack, check=True)
    with Client(stack["MEMFOLD_URL"]) as client:
        wait_until(lambda: "Through Redis." in client.context(user).text, what="the worker to store the event")
        stored = {event.text for event in client.events(user).events}
    assert stored == {"Over HTTP.", "From a file.", "Through Redis.", "From asyncio."}


def test_the_full_wheel_holds_the_same_files_and_does_not_need_the_client(wheel, tmp_path):
    run("uv", "build", ROOT, "--wheel", "--out-dir", tmp_path)
    full = files_of(next(tmp_path.glob("*.whl")))
    shared = {name: data for name, data in full.items() if name.startswith(("memfold/", "memfold_schemas/"))}
    assert {name: data for name, data in files_of(wheel).items() if ".dist-info/" not in name} == shared
    assert {"memfold/py.typed", "memfold_schemas/py.typed", "memfold_server/cli/main.py"} <= full.keys()
    assert not [line for line in project(ROOT)["dependencies"] if line.startswith("memfold")]


def test_the_wheel_carries_the_projects_licence(wheel):
    licences = [data for name, data in files_of(wheel).items() if name.endswith("/LICENSE")]
    assert licences == [(ROOT / "LICENSE").read_bytes()]


def test_both_distributions_state_the_same_version_and_bounds():
    full, light = project(ROOT), project(ROOT / "producer")
    for field in ("version", "requires-python", "license"):
        assert light[field] == full[field]
    assert set(light["dependencies"]) < set(full["dependencies"])
    assert light["optional-dependencies"].items() <= full["optional-dependencies"].items()
