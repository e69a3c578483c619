"""Reading a user's runs."""

from memfold_engine.engine import Engine
from memfold_engine.storage import runs, users
from memfold_engine.storage.runs import StoredRun
from memfold_engine.storage.users import Owner, User
from memfold_schemas.errors import NotFound
from memfold_schemas.versions import Run, Runs


def list_runs(engine: Engine, owner: Owner) -> Runs:
    with engine.database.read() as connection:
        user = users.find(connection, owner)
        return Runs(runs=[run.public(owner.name) for run in runs.newest_first(connection, user.id)] if user else [])


def read_run(engine: Engine, owner: Owner, run_id: str) -> Run:
    with engine.database.read() as connection:
        user = users.find(connection, owner)
        run = user and runs.get(connection, user.id, run_id)
    if not (user and run):
        raise NotFound("This user has no run with that id.")
    return with_progress(run, user)


def with_progress(run: StoredRun, user: User) -> Run:
    if run.state == "running" and user.embedded_seq < (run.through_seq or 0):
        run.done_seq = user.embedded_seq  # Embedding is most of a long run, and moves in smaller steps.
    return run.public(user.name)
