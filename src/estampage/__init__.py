"""Estampage: joins, duplicates, signs and hands in rubbings of ancient inscriptions.

import estampage

with estampage.Collection("bones", create=True) as bones:
    estampage.add(bones, ["rubbings"])
    joins = estampage.find_joins(bones)
    joins.write_report("joins.html")
"""

from importlib import import_module
from typing import Any

# Each public name, and the module that it is loaded from on first use.
_PUBLIC = {
    "Collection": "collection",
    "EstampageError": "errors",
    "add": "workflows.add",
    "list_scans": "workflows.listing",
    "remove": "workflows.listing",
    "find_joins": "workflows.joining.search",
    "find_edge_partners": "workflows.joining.search",
    "stored_joins": "workflows.joining.search",
    "accept": "workflows.joining.by_name",
    "reject": "workflows.joining.by_name",
    "retract_join": "workflows.joining.decisions",
    "import_known_joins": "workflows.joining.known",
    "tune_joins": "workflows.joining.tuning",
    "find_duplicates": "workflows.duplicates",
    "find_picture": "workflows.duplicates",
    "decide_duplicate": "workflows.duplicate_links",
    "read_catalogue": "exchange.sign_files",
    "read_queries": "exchange.sign_files",
    "prepare_identifier": "workflows.identify",
    "detect_signs": "signs.detection",
    "compare_hands": "workflows.hands",
    "Question": "hands.study",
    "export_plate": "workflows.exporting.plates",
    "export_decisions": "workflows.exporting.decisions",
    "import_files": "workflows.importing.files",
    "check": "workflows.check",
}
__all__ = list(_PUBLIC)


def __getattr__(name: str) -> Any:
    if name not in _PUBLIC:
        raise AttributeError(f"module 'estampage' has no attribute {name!r}")
    return getattr(import_module(f"estampage.{_PUBLIC[name]}"), name)


def __dir__() -> list[str]:
    return __all__
