"""Import decisions, LabelMe and COCO. Nothing that was decided here is overwritten."""

from collections.abc import Iterable
from pathlib import Path

from estampage.collection import Collection
from estampage.errors import EstampageError
from estampage.exchange.annotations import is_annotations, read_annotations
from estampage.exchange.decision_files import FORMAT
from estampage.exchange.json_files import read_json
from estampage.exchange.table_kinds import Use, refuse_wrong_kind
from estampage.exchange.tables import TABLE_SUFFIXES
from estampage.imaging.folders import list_folder
from estampage.messages import tr
from estampage.progress import Progress, silent
from estampage.workflows.importing.decisions import import_decisions
from estampage.workflows.importing.outcome import Imported
from estampage.workflows.importing.signs import SignImporter


def import_files(
    collection: Collection,
    sources: Path | str | Iterable[Path | str],
    *,
    author: str = "",
    progress: Progress = silent,
) -> Imported:
    """Take JSON files, or folders of them. `author` is for signs: decisions bring their own."""
    imported = Imported()
    signs = SignImporter(collection, imported, author)
    paths = []
    for source in map(Path, [sources] if isinstance(sources, Path | str) else sources):
        if not source.is_dir():
            paths.append(source)
        elif files := (folder := list_folder(source, {".json"})).files:
            paths += files
            imported.notes += folder.notes()
        else:
            imported.failures.append(tr("{path}: there are no JSON files in this folder", path=source))
    for done, path in enumerate(paths, 1):
        try:
            if path.suffix.lower() in TABLE_SUFFIXES:
                refuse_wrong_kind(Use.IMPORT, path)
            document = read_json(path)
            if document.get("format") == FORMAT:
                import_decisions(collection, path, document, imported)
            elif is_annotations(document):
                signs.take(path, read_annotations(path, document))
            else:
                raise EstampageError(tr("{path}: not a file of decisions, LabelMe or COCO", path=path))
        except EstampageError as error:
            imported.failures.append(str(error))
        progress(tr("Importing"), done, len(paths))
    return imported
