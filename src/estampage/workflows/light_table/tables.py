"""Saved light tables. Each is a decision under an id of its own, with a version that counts its saves."""

import secrets
from typing import Any, cast

from estampage.collection import Collection, kinds
from estampage.collection.kinds.light_tables import TableValue
from estampage.errors import EstampageError
from estampage.messages import Message, tr

Table = dict[str, Any]
"""A `TableValue` with its `id`."""


class TableDeleted(EstampageError):
    """The table was there once."""


def light_tables(collection: Collection) -> list[Table]:
    """The last saved first."""
    return [dict(one.value, id=one.subject) for one in reversed(collection.decisions(kinds.LIGHT_TABLE))]


def light_table(collection: Collection, id_: str) -> Table:
    if (saved := collection.decision(kinds.LIGHT_TABLE, id_)) is None:
        raise TableDeleted(tr("This light table has been deleted."))
    return dict(saved.value, id=id_)


def save_light_table(collection: Collection, table: Table, *, author: str = "") -> Table:
    """Save the next version. If the table was saved elsewhere meanwhile, this one is kept beside it.

    A new table has version 0, and may bring its own id. Saving the same thing twice changes nothing, so a
    save can be repeated if its answer was lost. Raises `TableDeleted`. Saves are no part of the history.
    """
    summary = Message("Arrange the light table {name}", {"name": table["name"]})
    with collection.step(summary, author=author, source="automatic"):
        id_, value = table["id"], {name: part for name, part in table.items() if name != "id"}
        if id_ and (table["version"] or collection.version(kinds.LIGHT_TABLE, id_)):
            stored = light_table(collection, id_)
            if kinds.LIGHT_TABLE.checked(value) | {"id": id_, "version": stored["version"]} == stored:
                return stored
            if stored["version"] != table["version"]:
                id_, value["name"] = "", f"{table['name']} ′"
        id_, value["version"] = id_ or secrets.token_hex(6), table["version"] + 1
        collection.decide(kinds.LIGHT_TABLE, id_, cast(TableValue, value))
    return dict(value, id=id_)


def delete_light_table(collection: Collection, id_: str, *, author: str = "") -> None:
    summary = Message("Delete the light table {name}", {"name": light_table(collection, id_)["name"]})
    with collection.step(summary, author=author):
        collection.decide(kinds.LIGHT_TABLE, id_, None)
