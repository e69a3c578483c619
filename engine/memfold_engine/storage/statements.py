"""SQL statements that differ between Postgres and SQLite, including those that write many rows at once."""

import json
from collections.abc import Collection, Sequence
from typing import Any

import psycopg
import sqlalchemy as sa
from pydantic_core import to_json
from sqlalchemy.dialects import postgresql, sqlite

from memfold_engine.storage.columns import Embedding, packed

Row = dict[str, Any]
"""Values by column. A time has its offset."""


def is_sqlite(connection: sa.Connection) -> bool:
    return connection.dialect.name == "sqlite"


def upsert(connection: sa.Connection, table: sa.Table) -> postgresql.Insert | sqlite.Insert:
    """An insert that has `on_conflict_do_nothing` and `on_conflict_do_update`."""
    return sqlite.insert(table) if is_sqlite(connection) else postgresql.insert(table)


def insert_many(connection: sa.Connection, table: sa.Table, rows: Sequence[Row]) -> None:
    """Insert rows. They must all name the same columns, in the same order."""
    if is_sqlite(connection):
        connection.execute(table.insert(), rows)
        return
    statement = f"COPY {table.name} ({', '.join(rows[0])}) FROM STDIN (FORMAT BINARY)"
    kinds = [table.c[name].type.compile(connection.dialect).lower() for name in rows[0]]
    for name in rows[0]:
        if isinstance(table.c[name].type, Embedding):
            rows = [row | {name: packed(row[name])} for row in rows]
    driver: Any = connection.connection.driver_connection
    try:
        with driver.cursor() as cursor, cursor.copy(statement) as copy:
            copy.set_types(["float8" if kind == "float" else kind for kind in kinds])
            for row in rows:
                copy.write_row(tuple(row.values()))
    except psycopg.Error as error:
        raise sa.exc.DBAPIError.instance(statement, None, error, psycopg.Error) from error


def update_many(connection: sa.Connection, table: sa.Table, rows: Sequence[Row]) -> None:
    """Update rows by their `id`. They must all name the same columns."""
    names = [name for name in rows[0] if name != "id"]
    if is_sqlite(connection) or len(rows) == 1:
        changes = [{"row": row["id"]} | {name: row[name] for name in names} for row in rows]
        connection.execute(table.update().where(table.c.id == sa.bindparam("row")), changes)
    else:
        connection.exec_driver_sql(
            f"UPDATE {table.name} SET {', '.join(f'{name} = given.{name}' for name in names)} "
            f"FROM json_populate_recordset(NULL::{table.name}, %s) AS given WHERE {table.name}.id = given.id",
            (to_json(rows).decode(),),
        )


def numbers_in(sqlite: bool, parameter: str) -> sa.TableValuedAlias:
    """A table with one column, `value`, of the numbers that the parameter lists as JSON."""
    given = sa.bindparam(parameter, type_=_Untyped())
    if sqlite:
        return sa.func.json_each(given).table_valued("value")
    numbers = sa.cast(sa.func.translate(given, "[]", "{}"), postgresql.ARRAY(sa.BigInteger))
    return sa.func.unnest(numbers).table_valued("value").render_derived()


def among(connection: sa.Connection, column: sa.ColumnElement[Any], values: Collection[Any]) -> sa.ColumnElement[bool]:
    """`column IN values` for numbers or text, as one parameter, so that no number of values is too many."""
    if is_sqlite(connection):
        return column.in_(sa.select(_json_each(values)))
    return column == sa.any_(_array(column.type, values))


def among_pairs(
    connection: sa.Connection, first: sa.Column[Any], second: sa.Column[Any], pairs: Collection[tuple[Any, Any]]
) -> sa.ColumnElement[bool]:
    """`(first, second) IN pairs`, for two columns that begin an index."""
    if is_sqlite(connection):
        # A join, because for IN with a number and a text SQLite would search its index by the number alone.
        pair, same = _json_each(pairs), first.table.alias("same")
        found = sa.select(sa.literal_column("same.rowid", sa.BigInteger)).where(
            same.c[first.name] == sa.func.json_extract(pair, "$[0]"),
            same.c[second.name] == sa.func.json_extract(pair, "$[1]"),
        )
        return sa.literal_column(f"{first.table.name}.rowid").in_(found)
    pair = sa.func.jsonb_array_elements(_constant(to_json(list(pairs)).decode(), postgresql.JSONB())).column_valued()
    sides = (
        sa.cast(pair.op("->>")(sa.literal_column(str(at))), column.type) for at, column in enumerate((first, second))
    )
    return sa.tuple_(first, second).in_(sa.select(*sides))


def _json_each(values: Collection[Any]) -> sa.ColumnElement[Any]:
    return sa.func.json_each(json.dumps(list(values))).table_valued("value").c.value


class _Untyped(sa.types.UserDefinedType[str]):
    """Sent with no cast of its own, so that Postgres reads it once as a constant, and not again for each row."""

    cache_ok = True


def _constant(text: str, kind: sa.types.TypeEngine[Any]) -> sa.ColumnElement[Any]:
    return sa.cast(sa.literal(text, _Untyped()), kind)


def _array(kind: sa.types.TypeEngine[Any], values: Collection[Any]) -> sa.ColumnElement[Any]:
    if isinstance(kind, sa.Integer):  # Far quicker than having the driver adapt each number.
        return _constant("{" + ",".join(map(str, map(int, values))) + "}", postgresql.ARRAY(kind))
    return sa.literal(list(values), postgresql.ARRAY(kind))
