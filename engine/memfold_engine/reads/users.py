"""Reading the sizes of users' histories and memories."""

from memfold_engine.engine import Engine
from memfold_engine.storage import users
from memfold_engine.storage.users import Owner, User
from memfold_schemas import status


def read_user(engine: Engine, owner: Owner) -> status.User:
    with engine.database.read() as connection:
        return _public(engine, users.find(connection, owner) or User(id=0, tenant=owner.tenant, name=owner.name))


def list_users(engine: Engine, tenant: str, prefix: str, cursor: str | None, limit: int) -> status.UserPage:
    with engine.database.read() as connection:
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
