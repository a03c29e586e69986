"""The decisions that rename, merge and split fragments. The page and the tables all come through here."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence

from estampage.collection import Change, Collection, Scan, item_subject, kinds
from estampage.collection.derived import Rank
from estampage.collection.scans import fragment_key
from estampage.names import identity_key


def give_ids(collection: Collection, ids: Mapping[str, str], *, merging: bool = True) -> None:
    """Within a step: give scans, by key, other ids, all at once, so that two may swap.

    A fragment whose scans all get one new id is renamed. A scan that alone gets another is split off.
    Exactly the id of another fragment merges them, or without `merging` is refused by the gate.
    """
    held: dict[str, list[Scan]] = defaultdict(list)
    for scan in collection.scans_held_by({one.fragment_key for one in collection.scans_by_key(ids).values()}):
        held[scan.fragment_key].append(scan)
    wanted = {key: _by_id(scans, ids) for key, scans in held.items()}
    final = {key: next(iter(by_id)) for key, by_id in wanted.items()}
    owners = {id_: key for key, id_ in final.items() if id_ == held[key][0].fragment}

    def owner(id_: str) -> str | None:
        outside = (scan.fragment_key for scan in collection.scans_of(id_) if scan.fragment_key not in held)
        return owners.get(id_) or next(outside, None) if merging else None

    for key, id_ in final.items():
        if id_ != held[key][0].fragment:
            kept = owner(id_)
            collection.apply([Change(kinds.MERGED, key, kept) if kept else Change(kinds.ID, key, id_)])
            owners.setdefault(id_, kept or key)
    for key, by_id in wanted.items():
        for id_, scans in list(by_id.items())[1:]:
            owners[id_] = _move(collection, scans, by_id[final[key]], id_, owner(id_))


def _by_id(scans: Sequence[Scan], ids: Mapping[str, str]) -> dict[str, list[Scan]]:
    """A fragment's scans under the ids that they are to have. The first id is the fragment's own."""
    present, spellings = scans[0].fragment, {identity_key(scans[0].fragment): scans[0].fragment}
    # Another spelling of the same catalogue number, even on one scan, respells the whole fragment.
    spellings |= {identity_key(id_): id_ for scan in scans if (id_ := ids.get(scan.key, present)) != present}
    by_id: dict[str, list[Scan]] = {spellings[identity_key(present)]: []}
    for scan in scans:
        by_id.setdefault(spellings[identity_key(ids.get(scan.key, present))], []).append(scan)
    return {id_: own for id_, own in by_id.items() if own}


def _move(collection: Collection, scans: list[Scan], staying: list[Scan], id_: str, into: str | None) -> str:
    """Take scans from their fragment, into another or as a new one. Returns that fragment's key."""
    source, home = scans[0].fragment_key, collection.home(scans[0].key)
    others = [one for one in collection.scans_held_by([source], removed=True) if one.key not in _keys(scans)]
    if into is None and _was_merged_whole(collection, home, scans):
        # It takes back its own key, and with it whatever was decided about it before the merge.
        changes, into = [Change(kinds.MERGED, home, None), Change(kinds.ID, home, id_)], home
    else:
        changes = []
        if into is None:
            into = fragment_key(scans[0].key, collection.clock)
            changes += [Change(kinds.FRAGMENT, into, id_), Change(kinds.ID, into, id_)]
        changes += [Change(kinds.MOVED, scan.key, into) for scan in scans]
    # A name that both parts had would now mean two bones.
    shared = {identity_key(name) for scan in others for name in (staying[0].fragment, *scan.aliases)}
    collection.apply([*changes, *_without(scans, shared), *_without(others, {identity_key(id_)})])
    return into


def _was_merged_whole(collection: Collection, home: str, scans: list[Scan]) -> bool:
    """Whether these scans are all that a merged fragment, `home`, brought."""
    brought = {
        one.key
        for one in collection.scans_held_by([scans[0].fragment_key])
        if collection.home(one.key) == home
    }
    return brought == _keys(scans) and [
        one.subject for one in collection.decisions(kinds.MERGED, about=home)
    ] == [home]


def _keys(scans: Iterable[Scan]) -> set[str]:
    return {scan.key for scan in scans}


def _without(scans: Iterable[Scan], identities: set[str]) -> list[Change]:
    return [
        Change(kinds.ALIAS, item_subject(scan.key, alias), False)
        for scan in scans
        for alias in scan.aliases
        if identity_key(alias) in identities
    ]


def alias_changes(scans: Sequence[Scan], added: Iterable[str], dropped: Iterable[str] = ()) -> list[Change]:
    """The decisions that give these scans some aliases, and take others from them."""
    wanted = dict.fromkeys(dropped, False) | dict.fromkeys(added, True)
    return [
        Change(kinds.ALIAS, item_subject(scan.key, alias), kept)
        for scan in scans
        for alias, kept in wanted.items()
        if kept != (alias in scan.aliases)
    ]


def rival(collection: Collection, name: str, own_key: str) -> str:
    """The id of another fragment that this name already means; empty if there is none."""
    claims = collection.claims(name).items()
    return next(
        (collection.own_id(key) for key, rank in claims if rank == Rank.PRESENT and key != own_key), ""
    )
