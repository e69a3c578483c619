"""Reading the sizes of users' histories and memories."""

from memfold_engine.engine import Engine
from memfold_engine.reads.context import read_context
from memfold_engine.reads.runs import with_progress
from memfold_engine.storage import runs, users, versions
from memfold_engine.storage.users import Owner, User
from memfold_schemas import status


def read_user(engine: Engine, owner: Owner) -> status.User:
    with engine.database.read() as connection:
        return _public(engine, users.find(connection, owner) or User(id=0, tenant=owner.tenant, name=owner.name))


def read_summary(engine: Engine, owner: Owner) -> status.UserSummary:
    with engine.database.read() as connection:
        user = users.require(connection, owner)
        version = versions.get(connection, user.id, user.version)
        unfinished = runs.unfinished(connection, user.id)
    context = read_context(engine, owner)
    return status.UserSummary(
        **_public(engine, user).model_dump(),
        context_tokens=context.tokens,
        context_budget=engine.thresholds.for_target(user.target_tokens).max_tokens,
        pins_left_out=context.omitted.pinned,
        rolled_back_to=version.summary.parent if version and version.summary.trigger == "rollback" else None,
        held=user.held,
        open_run=with_progress(unfinished[0], user) if unfinished else None,
    )


def list_users(
    engine: Engine, tenant: str, prefix: str, cursor: str | None, limit: int, search: str = ""
) -> status.UserPage:
    with engine.database.read() as connection:
        if search:
            found = users.search(connection, tenant, prefix, search, cursor or "", limit + 1)
        else:
            found = users.page(connection, tenant, prefix, cursor or "", limit + 1)
    following = found[limit - 1].name if len(found) > limit else None
    return status.UserPage(users=[_public(engine, user) for user in found[:limit]], next=following)


def _public(engine: Engine, user: User) -> status.User:
    return status.User(
        user=user.name,
        events=user.events,
        source_tokens=user.source_tokens,
        version=user.version,
        version_tokens=user.version_tokens,
        new_events=user.new_events,
        target_tokens=engine.thresholds.for_target(user.target_tokens).target_tokens,
        last_event=user.last_event_at,
    )
