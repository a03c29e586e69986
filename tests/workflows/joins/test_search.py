import json
import re
import shutil
from dataclasses import replace
from functools import partial

import numpy as np
import pytest
from PIL import Image, ImageOps

import estampage
from estampage.cli.join import print_summary
from estampage.errors import EstampageError
from estampage.exchange.tables import read_table
from estampage.imaging.geometry import Pose
from estampage.joins.ranking import calibration
from estampage.workflows.joins.explaining import chance_words, explain
from estampage.workflows.joins.lists import search_row
from estampage.workflows.joins.options import JoinOptions
from estampage.workflows.joins.pictures import join_placements
from estampage.workflows.joins.preparing import prepare
from estampage.workflows.joins.proposals import propose_groups
from estampage.workflows.joins.queue import stored_joins
from estampage.workflows.light_table.seams import measure_seams
from estampage.workflows.light_table.snapping import snap
from estampage.workflows.scans.outlines import mark_rim
from estampage.workflows.scans.removing import remove
from estampage.workflows.signs.requested import requested_scans
from estampage.workflows.texts.edits import set_transcription

find_joins = partial(estampage.find_joins, pictures_only=True)
find_edge_partners = partial(estampage.find_edge_partners, pictures_only=True)


def pair(join):
    return frozenset((join.a.fragment, join.b.fragment))


def pairs(results):
    return {pair(join) for join in results.best(10_000)}


@pytest.fixture
def top(searched):
    return stored_joins(searched).best(1)[0]


@pytest.fixture
def trusted(searched, monkeypatch):
    """The collection, ranked as if it were large enough to speak for its own joins."""
    monkeypatch.setattr(calibration, "trust_in", lambda pieces: 1.0)
    shutil.rmtree(searched.cache.folder / "entries" / "join-rankings")
    return searched


def test_the_sure_joins_are_the_true_ones(trusted, is_right):
    sure = [join for join in stored_joins(trusted).best() if join.probability >= 0.9]
    assert len(sure) >= 6
    assert all(map(is_right, sure))


def test_a_few_picked_scans_are_no_surer_than_they_were(searched, is_right):
    wrong = [join for join in stored_joins(searched).best() if not is_right(join)][:2]
    picked = set().union(*map(pair, wrong))
    remove(searched, [scan.fragment for scan in searched.scans() if scan.fragment not in picked])
    for before in wrong:
        after = find_joins(searched).between(before.a.fragment, before.b.fragment)
        assert after.probability < 0.05
        assert 1 / 3 < after.chance / before.chance < 3


@pytest.mark.parametrize("count", [1, 2])
def test_the_smallest_collections_can_be_searched(empty, save, count, tmp_path):
    estampage.add(empty, [save(f"{number}.png", 4 * number) for number in range(count)])
    for options in ({}, {"fragment": "0"}):
        results = find_joins(empty, **options)
        results.write_table(tmp_path / "joins.csv")
        results.write_report(tmp_path / "joins.html")
        assert len(results.best()) < count
        assert all(join.probability < 0.5 for join in results.best())


def test_a_limit_that_leaves_nothing_finds_nothing(amend, searched):
    for scan in searched.scans():
        amend(searched, scan.key, metadata={"material": "shell"})
    assert find_joins(searched, material="bone").best() == []


def test_the_text_speaks_for_a_partner_and_suggests_it(searched, top):
    set_transcription(searched, top.a.fragment, ["癸巳卜，㱿貞：婦好娩嘉"])
    set_transcription(searched, top.b.fragment, ["㱿貞：婦好娩不其嘉"])
    results = find_joins(searched, fragment=top.a.fragment)
    assert [one.scan.fragment for one in results.suggestions] == [top.b.fragment]
    assert {pair(join) for join in results.best() if join.evidence["text"]} == {pair(top)}
    assert results.between(*pair(top)).evidence["text"] > 0


def test_the_whole_job_reads_first_and_offers_no_verified_duplicate(searched, top, simulated, tmp_path):
    with Image.open(simulated[0] / f"{top.a.fragment}.png") as picture:
        picture.rotate(3, fillcolor=255).save(tmp_path / "again.png")
    estampage.add(searched, [tmp_path / "again.png"], dpi=200)
    searched.put_scans([replace(top.b, key="0" * 16, fragment="photo", fragment_key="", medium="photograph")])
    rivalled = find_joins(searched).between(*pair(top))
    assert not requested_scans(searched)
    assert estampage.stored_duplicates(searched) is None

    stages = []
    results = estampage.find_joins(searched, progress=lambda stage, *_: stages.append(stage))
    assert requested_scans(searched) == set(searched.scan_keys()) - {"0" * 16}
    assert len(set(stages)) >= 3
    assert estampage.stored_duplicates(searched).between("again", top.a.fragment).relation
    assert results.between("again", top.a.fragment) is None
    assert rivalled.evidence["rivals"] < results.between(*pair(top)).evidence["rivals"] - 1


def test_every_term_of_the_score_is_explained(searched):
    for join in stored_joins(searched).best(20):
        assert {one.kind for one in explain(join)} == {kind for kind, value in join.evidence.items() if value}


def test_a_wrong_pair_is_seldom_praised_and_a_true_one_is(searched, is_right):
    praised = {False: [], True: []}
    for join in stored_joins(searched).best():
        praised[is_right(join)].append(sum(one.verdict == "supports" for one in explain(join) if one.beaten))
    assert np.mean(praised[False]) < 1 < np.mean(praised[True])


def test_the_table_lists_each_fragments_partners_with_pixel_poses(searched, top, true_pose, tmp_path):
    find_joins(searched, top=3).write_table(tmp_path / "joins.csv")
    rows = read_table(tmp_path / "joins.csv").rows
    assert max(sum(row["a"] == other["a"] for other in rows) for row in rows) == 3
    both_ways = [row for row in rows if {row["a"], row["b"]} == pair(top)]
    assert len(both_ways) == 2
    for row in both_ways:
        found = Pose.from_pixels(json.loads(row["b_to_a"]), 25.4 / 200)
        assert (found.inverse() @ true_pose(row["a"], row["b"])).apply(np.array([20, 20])) == pytest.approx(
            [20, 20], abs=2
        )
        assert row["a_file"].endswith(f"{row['a']}.png")


def test_the_table_gives_each_seam_the_measures_of_its_card(searched, tmp_path):
    results = find_joins(searched, top=3)
    results.write_table(tmp_path / "joins.csv")
    for row, join in zip(read_table(tmp_path / "joins.csv"), results.lists(), strict=True):
        card = measure_seams(searched, join_placements(searched, join), join)[0].evidence.measures
        assert float(row["seam_mm"]) == round(card["length_mm"])
        assert float(row["gap_mm"]) == pytest.approx(card["gap_mm"], abs=0.051)


def test_one_fragment_comes_first_in_each_of_its_pairs(searched, top):
    joins = find_joins(searched, fragment=top.b.fragment).best()
    assert {join.a.fragment for join in joins} == {top.b.fragment}
    assert pair(top) in map(pair, joins[:3])


def test_a_book_is_searched_against_everything(searched, top, simulated, tmp_path):
    assert find_joins(searched).searched == 0
    shutil.copy(simulated[0] / f"{top.a.fragment}.png", tmp_path / "7.png")
    estampage.add(searched, [tmp_path / "7.png"], book="new", dpi=200)
    results = find_joins(searched, book="new")
    assert {"new7", top.b.fragment} in pairs(results)
    assert all("new7" in one for one in pairs(results))
    assert pairs(stored_joins(searched).narrowed(book="new")) >= pairs(results)


def test_a_stopped_search_resumes_with_the_same_result(searched):
    def stop(stage, done, total):
        if stage == "Searching":
            raise KeyboardInterrupt

    unbroken = [join.score for join in stored_joins(searched).best()]
    shutil.rmtree(searched.cache.folder / "entries")
    with pytest.raises(KeyboardInterrupt):
        find_joins(searched, progress=stop)
    resumed = find_joins(searched)
    assert 0 < resumed.searched < resumed.pieces
    assert [join.score for join in resumed.best()] == unbroken


@pytest.mark.parametrize(("sides", "proposed"), [(("obverse", "reverse"), False), (("reverse", ""), True)])
def test_an_obverse_never_meets_a_reverse(amend, searched, top, sides, proposed):
    for scan, side in zip((top.a, top.b), sides, strict=True):
        amend(searched, scan.key, side=side)
    assert (pair(top) in pairs(find_joins(searched))) == proposed


def test_a_fragment_never_meets_itself(searched, top):
    estampage.merge(searched, [top.a.fragment, top.b.fragment])
    assert all(len(one) == 2 for one in pairs(find_joins(searched)))


def test_a_photograph_without_a_scale_stays_in_its_batch(searched, top):
    searched.put_scans([replace(top.a, medium="photograph", dpi_source="assumed", batch="other")])
    results = find_joins(searched)
    assert results.unscaled == 1
    assert not any(top.a.fragment in one for one in pairs(results))


def test_metadata_limits_and_conflicts_but_a_missing_value_excludes_nothing(amend, searched, top):
    amend(searched, top.a.key, metadata={"material": "plastron"})
    assert pair(top) in pairs(find_joins(searched, material="龜甲"))
    amend(searched, top.b.key, metadata={"材質": "肩胛骨"})
    assert pair(top) not in pairs(find_joins(searched, material="shell"))
    disputed = find_joins(searched).between(top.a.fragment, top.b.fragment)
    assert disputed.conflicts == (("material", "plastron", "肩胛骨"),)
    assert disputed.evidence["catalogue"] < 0
    assert disputed.score < top.score


def test_catalogue_numbers_give_the_side_and_the_period(amend, searched, top):
    amend(searched, top.a.key, fragment="合集5549")
    amend(searched, top.b.key, fragment="合補12000")
    late = stored_joins(searched).between("合集5549", "合補12000")
    assert late.conflicts == (("period", "1", "5"),)
    assert late.score < top.score
    assert late.chance == top.chance
    amend(searched, top.b.key, side="reverse")
    assert stored_joins(searched).between("合集5549", "合補12000") is None


def test_the_papers_method_ranks_by_isn_within_eems_limit(searched, top, tmp_path):
    counts = []
    for limit_mm in (0.6, 1.2):
        results = find_joins(searched, fragment=top.a.fragment, method="eem", eem_limit_mm=limit_mm)
        results.write_table(tmp_path / "joins.csv")
        rows = read_table(tmp_path / "joins.csv").rows
        assert all(row.number("eem_mm") <= limit_mm for row in rows)
        scores = [row.number("isn") for row in rows]
        assert scores == sorted(scores, reverse=True)
        counts.append(len(rows))
    assert counts[0] < counts[1]


def test_the_other_faces_count_only_where_both_pieces_have_them(amend, searched, top, simulated, tmp_path):
    for scan in (top.a, top.b):
        assert stored_joins(searched).between(*pair(top)).evidence["other face"] == 0
        with Image.open(simulated[0] / f"{scan.fragment}.png") as front:
            ImageOps.mirror(front).save(tmp_path / f"{scan.fragment}F.png")
        (back,) = estampage.add(searched, [tmp_path / f"{scan.fragment}F.png"], dpi=200).added
        amend(searched, back.key, fragment=scan.fragment)
    assert find_joins(searched).between(*pair(top)).evidence["other face"] > 0


def test_marked_rim_is_not_searched(searched, top, is_right):
    mark_rim(searched, top.a, [(top.seam_mm / top.a.mm_per_px).tolist()])
    join = find_joins(searched).between(top.a.fragment, top.b.fragment)
    assert join is None or not is_right(join)


@pytest.mark.parametrize("step", [1, None])
def test_a_chosen_edge_finds_its_partner(searched, top, step, is_right):
    line_px = (top.seam_mm[::step] if step else top.seam_mm[[0, -1]]) / top.a.mm_per_px
    best = find_edge_partners(searched, top.a if step else top.a.fragment, line_px.tolist()).best(1)[0]
    assert pair(best) == pair(top)
    assert is_right(best)
    assert best.probability == top.probability


def test_an_edge_search_keeps_to_its_limits(amend, searched, top):
    def partners(**limits):
        line_px = (top.seam_mm / top.a.mm_per_px).tolist()
        found = find_edge_partners(searched, top.a, line_px, pictures_only=True, **limits)
        return [one.b.fragment for one in found.best(5)]

    amend(searched, top.b.key, metadata={"組類": "黃組"})
    assert partners(script_group="黃組")[0] == partners()[0] == top.b.fragment
    others = partners(script_group="賓組")
    assert others and top.b.fragment not in others
    with pytest.raises(EstampageError, match="not understood"):
        partners(period="7")


def test_duplicates_are_no_join_and_share_their_joins(link, searched, top, simulated, tmp_path):
    shutil.copy(simulated[0] / f"{top.a.fragment}.png", tmp_path / "again.png")
    (copy,) = estampage.add(searched, [tmp_path / "again.png"], dpi=200).added
    link(searched, top.a.key, copy.key, relation="same")
    find_joins(searched).write_table(tmp_path / "joins.csv")
    listed = {(row["a"], row["b"]): row.number("probability") for row in read_table(tmp_path / "joins.csv")}
    assert ("again", top.a.fragment) not in listed
    assert listed["again", top.b.fragment] == listed[top.a.fragment, top.b.fragment] > 0.9
    for id_ in ("again", top.a.fragment):
        step = estampage.accept(searched, id_, top.b.fragment)
        assert len(stored_joins(searched).best(5, statuses=["accepted"])) == 1
        searched.undo(step.id)


def test_an_edge_keeps_the_probability_of_a_ranking_without_loops(searched):
    with_loops = find_joins(searched)
    join = next(
        one
        for one in find_joins(searched, loops=False).best(20)
        if one.score != with_loops.between(one.a.key, one.b.key).score
    )
    found = find_edge_partners(searched, join.a, (join.seam_mm / join.a.mm_per_px).tolist(), loops=False)
    assert found.between(join.a.key, join.b.key).score == join.score


def test_a_fragments_search_reads_the_candidates_that_are_stored(searched, top, monkeypatch):
    monkeypatch.setattr("estampage.workflows.joins.lists.search_piece", None)
    assert find_joins(searched, fragment=top.a.fragment).best(1)[0].probability == top.probability


@pytest.mark.parametrize(
    ("chance", "words"),
    [(0.9, "Most wrong pairs fit as well."), (0.02, "One wrong pair in 50 fits so well.")],
)
def test_a_chance_is_put_in_words(chance, words):
    assert chance_words(chance) == words


@pytest.mark.usefixtures("trusted")
def test_three_pieces_that_agree_are_proposed_as_a_group(searched, truth):
    joins = stored_joins(searched).best()
    groups = propose_groups(searched, joins)
    assert groups[0].closed_loops
    assert all(len({truth[one.scan.fragment][0] for one in group.placements}) == 1 for group in groups)
    confirmed = next(join for join in joins if join.third)
    assert truth[confirmed.third][0] == truth[confirmed.a.fragment][0]
    assert not any(join.third for join in find_joins(searched, loops=False).best())


def test_a_piece_laid_nearby_snaps_into_place(searched, top, is_right):
    rough = Pose(0, 3, -3) @ top.b_to_a @ Pose(0.05)
    assert is_right(replace(top, b_to_a=snap(searched, top.a, top.b, rough)))
    assert snap(searched, top.a, top.b, Pose(0, 500, 0)) is None


def test_the_report_is_self_contained_and_keeps_ids_as_text(amend, searched, top, tmp_path):
    amend(searched, top.a.key, fragment="<script>合集007")
    find_joins(searched).write_report(tmp_path / "joins.html", count=12)
    page = (tmp_path / "joins.html").read_text(encoding="utf-8")
    assert "&lt;script&gt;合集007" in page
    assert "<script>" not in page
    assert not re.search("https?:", page)
    assert re.search(r"About \d+ of the best 12 pairs", page)
    assert len(re.findall(r"wrong pair in [\d,]+ fits so well", page)) == 12
    assert page.count('id="join-') == page.count('class="seam"') == 12


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"fragment": "nobody"}, "no fragment nobody"),
        ({"book": "屯南"}, "book 屯南"),
        ({"top": 0}, "from 1 to"),
        ({"equal_pixel": True}, "belong to the method eem"),
        ({"eem_samples": 12}, "belong to the method eem"),
        ({"method": "eem", "eem_limit_mm": 0}, "above 0"),
        ({"method": "eem", "eem_samples": 7}, "even number"),
        ({"method": "eem", "eem_step_mm": float("nan")}, "4 to 200 mm"),
        ({"method": "eem", "isn": "nowhere.onnx"}, "nowhere.onnx"),
    ],
)
def test_a_bad_request_names_its_cause(searched, options, cause):
    with pytest.raises(EstampageError, match=cause):
        find_joins(searched, **options)


def test_reverses_are_paired_only_where_an_obverse_is_missing(searched, top, simulated, tmp_path):
    def add_reverse(of, name):
        with Image.open(simulated[0] / f"{of.fragment}.png") as front:
            ImageOps.mirror(front).rotate(len(name), fillcolor=240).save(tmp_path / f"{name}.png")
        (tmp_path / "list.csv").write_text(f"file,id,side,dpi\n{name}.png,{name},reverse,200\n")
        estampage.add(searched, [tmp_path / "list.csv"])

    # The reverses fit, but the second is filed with the obverse of another bone.
    stranger = next(
        one for one in searched.scans() if simulated[1][one.fragment][0] != simulated[1][top.a.fragment][0]
    )
    add_reverse(top.a, top.a.fragment)
    add_reverse(top.b, stranger.fragment)
    add_reverse(top.b, "lone")
    found = find_joins(searched, pictures_only=True)
    assert found.between(top.a.fragment, "lone").a.side == "reverse"
    misfiled = found.between(top.a.fragment, stranger.fragment)
    assert misfiled is None or "reverse" not in (misfiled.a.side, misfiled.b.side)


def test_a_neighbours_reverse_is_no_decoy_for_a_piece_of_no_stated_side(searched, top, simulated, tmp_path):
    with Image.open(simulated[0] / f"{top.b.fragment}.png") as front:
        ImageOps.mirror(front).save(tmp_path / f"{top.b.fragment}反.png")
    (back,) = estampage.add(searched, [tmp_path / f"{top.b.fragment}反.png"], dpi=200).added
    prepared = prepare(searched)
    unstated, reverse = (prepared.rows.row_of(scan.key) for scan in (top.a, back))
    assert reverse not in search_row(prepared, unstated, JoinOptions(), mirror=True)["b"]
    assert unstated not in search_row(prepared, reverse, JoinOptions(), mirror=True)["b"]
    own, mirrored = prepared.rows.partner_counts().sum(axis=1).reshape(2, -1)[:, unstated]
    assert own == mirrored + 1


def test_weak_candidates_are_listed_without_being_ranked(searched, monkeypatch):
    def scores(results):
        return {(join.a.fragment, join.b.fragment): join.score for join in results.lists()}

    everything = scores(find_joins(searched, pictures_only=True))
    monkeypatch.setattr("estampage.workflows.joins.ranking.MOST_CANDIDATES", 60)
    results = find_joins(searched, pictures_only=True, loops=False)
    assert len(results.best(1000)) < len(everything) / 3
    listed = scores(results)
    assert len(listed) > 0.9 * len(everything)
    assert np.corrcoef(list(listed.values()), [everything[pair] for pair in listed])[0, 1] > 0.7


def test_the_printed_list_marks_a_deferred_pair(searched, top, capsys):
    estampage.defer(searched, top)
    print_summary(stored_joins(searched), 10)
    (marked,) = (line for line in capsys.readouterr().out.splitlines() if "deferred" in line)
    assert top.a.label in marked and top.b.label in marked
