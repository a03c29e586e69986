"""Saved light tables. Each is a decision under an id of its own, with a version that counts its saves."""

import secrets
from typing import Any

from estampage.collection import Action, Collection
from estampage.errors import EstampageError

KIND = "light table"
_SAVING = "Arrange the light table"

Table = dict[str, Any]
"""`id`, `version`, `name`, `pieces` (each a `scan` key, a `part` and a `pose`), and how it is shown."""


def light_tables(collection: Collection) -> list[Table]:
    """The last saved first."""
    return [one.value | {"id": one.subject} for one in reversed(collection.decisions(KIND))]


def light_table(collection: Collection, id_: str) -> Table:
    if (saved := collection.decision(KIND, id_)) is None:
        raise EstampageError("This light table has been deleted.")
    return dict(saved.value, id=id_)


def save_light_table(collection: Collection, table: Table, *, author: str = "") -> Table:
    """Save the next version. If the table was saved elsewhere meanwhile, this one is kept beside it."""
    with collection.action(f"{_SAVING} {table['name']}", author=author):
        id_, saved = table["id"], collection.decision(KIND, table["id"])
        value = {name: part for name, part in table.items() if name != "id"}
        if saved and saved.value["version"] != table["version"]:
            id_, value["name"] = "", f"{table['name']} ′"
        id_, value["version"] = id_ or secrets.token_hex(6), table["version"] + 1
        collection.decide(KIND, id_, value)
    return dict(value, id=id_)


def deliberate_steps(collection: Collection) -> list[Action]:
    """The history, newest first, without the saves that light tables make by themselves."""
    return [step for step in collection.history() if not step.summary.startswith(_SAVING)]


def delete_light_table(collection: Collection, id_: str, *, author: str = "") -> None:
    with collection.action(f"Delete the light table {light_table(collection, id_)['name']}", author=author):
        collection.decide(KIND, id_, None)
