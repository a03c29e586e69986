"""Estampage: joins, duplicates, signs and hands in rubbings of ancient inscriptions.

import estampage

with estampage.Collection("bones", create=True) as bones:
    estampage.add(bones, ["rubbings"])
    joins = estampage.find_joins(bones)
    joins.write_report("joins.html")
"""

import os
from importlib import import_module
from typing import Any

# ONNX Runtime reads this once, as it loads. Workers inherit it, or import this package first.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"

# Each public name, and the module that it is loaded from on first use.
_PUBLIC = {
    "Collection": "collection",
    "EstampageError": "errors",
    "add": "workflows.scans.add",
    "list_scans": "workflows.scans.listing",
    "remove": "workflows.scans.removing",
    "find_joins": "workflows.joins.search",
    "find_edge_partners": "workflows.joins.search",
    "stored_joins": "workflows.joins.search",
    "accept": "workflows.joins.by_name",
    "reject": "workflows.joins.by_name",
    "retract_join": "workflows.joins.decisions",
    "import_known_joins": "workflows.joins.known",
    "tune_joins": "workflows.joins.tuning",
    "find_duplicates": "workflows.duplicates.search",
    "stored_duplicates": "workflows.duplicates.results",
    "find_picture": "workflows.duplicates.search",
    "decide_duplicate": "workflows.duplicates.links",
    "read_catalogue": "exchange.sign_files",
    "read_queries": "exchange.sign_files",
    "prepare_identifier": "workflows.signs.identify",
    "detect_signs": "signs.detection",
    "compare_hands": "workflows.hands.compare",
    "Question": "hands.study",
    "export_plate": "workflows.exporting.plates",
    "export_decisions": "workflows.exporting.decisions",
    "import_files": "workflows.importing.files",
    "check": "workflows.scans.check",
}
__all__ = list(_PUBLIC)


def __getattr__(name: str) -> Any:
    if name not in _PUBLIC:
        raise AttributeError(f"module 'estampage' has no attribute {name!r}")
    return getattr(import_module(f"estampage.{_PUBLIC[name]}"), name)


def __dir__() -> list[str]:
    return __all__
