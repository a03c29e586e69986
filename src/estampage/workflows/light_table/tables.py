"""Saved light tables. Each is a decision under an id of its own, with a version that counts its saves."""

import secrets
from typing import Any, cast

from estampage.collection import Collection, kinds
from estampage.collection.kinds.light_tables import TableValue
from estampage.errors import EstampageError
from estampage.messages import Message, tr

Table = dict[str, Any]
"""A `TableValue` with its `id`."""


def light_tables(collection: Collection) -> list[Table]:
    """The last saved first."""
    return [dict(one.value, id=one.subject) for one in reversed(collection.decisions(kinds.LIGHT_TABLE))]


def light_table(collection: Collection, id_: str) -> Table:
    if (saved := collection.decision(kinds.LIGHT_TABLE, id_)) is None:
        raise EstampageError(tr("This light table has been deleted."))
    return dict(saved.value, id=id_)


def save_light_table(collection: Collection, table: Table, *, author: str = "") -> Table:
    """Save the next version. If the table was saved elsewhere meanwhile, this one is kept beside it.

    Raises `EstampageError` if it was deleted meanwhile. Saves are no part of the history.
    """
    summary = Message("Arrange the light table {name}", {"name": table["name"]})
    with collection.step(summary, author=author, source="automatic"):
        id_, value = table["id"], {name: part for name, part in table.items() if name != "id"}
        if id_ and light_table(collection, id_)["version"] != table["version"]:
            id_, value["name"] = "", f"{table['name']} ′"
        id_, value["version"] = id_ or secrets.token_hex(6), table["version"] + 1
        collection.decide(kinds.LIGHT_TABLE, id_, cast(TableValue, value))
    return dict(value, id=id_)


def delete_light_table(collection: Collection, id_: str, *, author: str = "") -> None:
    summary = Message("Delete the light table {name}", {"name": light_table(collection, id_)["name"]})
    with collection.step(summary, author=author):
        collection.decide(kinds.LIGHT_TABLE, id_, None)
