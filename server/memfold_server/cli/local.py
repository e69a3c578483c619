"""Commands that open the stores themselves, and are not clients of a server."""

import os
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Annotated

import typer

from memfold_schemas.errors import InvalidInput, Misconfigured, NotFound
from memfold_schemas.events import DEFAULT_TENANT
from memfold_schemas.limits import NAME_CHARACTERS
from memfold_server.cli.terminal import progress, report, show, show_table

if TYPE_CHECKING:
    from memfold_engine.engine import Engine

_ROLES = ("intake", "index", "runs", "beat")


def register(app: typer.Typer) -> None:
    for command in (serve, worker, migrate, reindex):
        app.command(rich_help_panel="Run")(command)
    keys = typer.Typer(help="Make, list and revoke API keys.", no_args_is_help=True)
    keys.command("create")(create_key)
    keys.command("list")(list_keys)
    keys.command("revoke")(revoke_key)
    app.add_typer(keys, name="keys", rich_help_panel="Run")


def _open() -> "Engine":
    from memfold_engine.engine import Engine
    from memfold_engine.runtime import logs
    from memfold_engine.settings import load_settings

    settings = load_settings()
    logs.configure(settings.log_level)
    engine = Engine(settings)
    engine.database.migrate()
    return engine


def serve(
    host: Annotated[str, typer.Option(help="Any address but loopback needs an API key.")] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=1, max=65535)] = 8420,
) -> None:
    """Apply migrations and run the API. Without Redis, the server also compresses and indexes."""
    from memfold_server import serving

    serving.serve(_open(), host, port)


def worker(
    roles: Annotated[str, typer.Option(help="Which to take on, with commas between.")] = ",".join(_ROLES),
    concurrency: Annotated[int | None, typer.Option(min=1, help="Processes for runs; by default one a core.")] = None,
    metrics_host: str = "127.0.0.1",
    metrics_port: Annotated[int | None, typer.Option(min=1, max=65535, help="9420 by default, if it is free.")] = None,
) -> None:
    """Run intake, the indexer, a Celery worker and the sweep. You can run any number of workers."""
    chosen = {role.strip() for role in roles.split(",")}
    if not chosen <= set(_ROLES):
        raise InvalidInput(f"--roles: must be some of {', '.join(_ROLES)}")
    # prometheus-client reads this when it is first imported, and the folder must start empty.
    with TemporaryDirectory(prefix="memfold-metrics-") as folder:
        os.environ["PROMETHEUS_MULTIPROC_DIR"] = folder
        from joblib import cpu_count

        from memfold_worker.roles import serve_metrics, work

        engine = _open()
        if engine.stream is None:
            raise Misconfigured("MEMFOLD_REDIS_URL is not set. Without Redis, `memfold serve` does the workers' job.")
        _ = engine.tokenizer
        serve_metrics(metrics_host, metrics_port)
        work(engine, engine.stream, chosen, concurrency or cpu_count())


def migrate() -> None:
    """Bring the database's schema up to date."""
    report(f"The schema at {_open().database.address} is up to date.")


def reindex() -> None:
    """Rebuild the index, also for a new model, and retry events set aside. Stop the server and workers first."""
    from memfold_engine.indexer import rebuild

    engine = _open()
    try:
        with progress() as bars:
            task = bars.add_task("Users indexed")
            rebuild.reindex(engine, lambda done, total: bars.update(task, completed=done, total=total))
    finally:
        engine.close()
    report("The index is rebuilt.")


def create_key(
    tenant: Annotated[str, typer.Option(help="The app whose users it reaches.")] = DEFAULT_TENANT,
    user: Annotated[str | None, typer.Option(help="Limit it to this one user.")] = None,
    label: Annotated[str | None, typer.Option(help="A reminder of what it is for.")] = None,
) -> None:
    """Print a new key. Once a key has been made, the server refuses requests without one."""
    from memfold_engine.storage import keys

    if not all(0 < len(name) <= NAME_CHARACTERS for name in (tenant, user) if name is not None):
        raise InvalidInput(f"--tenant and --user must have 1 to {NAME_CHARACTERS} characters")
    with _open().database.write() as connection:
        key, secret = keys.create(connection, tenant, user, label)
    report(f"Made key {key.id}. It is not stored, and cannot be shown again.")
    show(secret)


def list_keys() -> None:
    """List the keys, without their secrets."""
    from memfold_engine.storage import keys

    with _open().database.read() as connection:
        show_table(keys.Key._fields, keys.everyone(connection))


def revoke_key(key_id: Annotated[str, typer.Argument(metavar="ID")]) -> None:
    """Revoke a key. The server refuses it from the next request on."""
    from memfold_engine.storage import keys

    with _open().database.write() as connection:
        if not keys.revoke(connection, key_id):
            raise NotFound("There is no key with that id. `memfold keys list` shows the ids.")
    report("Revoked.")
