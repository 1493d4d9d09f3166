import random

import pandas as pd
import pytest
from marked_pairs import RELATIONS, document, named

import weaklab as wl
from weaklab.discover.bootstrap import contexts

WORDING = {
    "/person/artist": (["a portrait by", "the painter"], ["painted murals", "= exhibited"]),
    "/location/city": (["the mayor of", "downtown"], ["has trams", "(population 1200)"]),
    "/organization": (["shares in", "a takeover of"], ["went bankrupt", "pays dividends"]),
}
ARTIST, CITY, FIRM = WORDING


def invented(number, rng):
    return [
        "".join(rng.choice("bdgklmnprstv") + rng.choice("aeiou") for _ in range(4)).title()
        for _ in range(number)
    ]


def planted(seed=0):
    """Thirty names a label, each in some of its label's wordings and in one that all share."""
    rng = random.Random(seed)
    names = {label: invented(30, rng) for label in WORDING}
    texts = [
        f"We saw {rng.choice(left)} {name} {rng.choice(right)} once. We like {name} a lot."
        for label, (left, right) in WORDING.items()
        for name in names[label] * 3
    ]
    return names, [{"id": str(number), "text": text} for number, text in enumerate(texts)]


def found(findings):
    return {label: set(part.name) for label, part in findings.found.groupby("label")}


@pytest.mark.parametrize("seed", range(3))
def test_planted_classes_are_recovered_and_others_left_alone(make_project, seed):
    names, documents = planted(seed)
    seeds = {label: names[label][:3] for label in (ARTIST, CITY)}
    findings = make_project(documents).bootstrapped(wl.bootstrap(seeds))
    for label, new in found(findings).items():
        assert new <= {*names[label][3:]} and len(new) >= 24
    assert found(findings).keys() == seeds.keys()
    assert "stopped because nothing else fits" in repr(findings)


def test_it_votes_and_its_saved_rules_vote_alike(make_project):
    names, documents = planted()
    project = make_project(documents)
    project.ingest([{"id": "new", "text": "Ask the mayor of Zug about Yul."}], split="test")
    grown = wl.bootstrap({label: members[:3] for label, members in names.items()})
    project.apply(grown)
    project.save(grown)
    findings = wl.Project(project.folder).bootstrapped("grown")
    assert "Zug" not in {*findings.found.name}
    assert ("left", r"\bdowntown$", CITY) in map(tuple, findings.patterns.values[:, :3].tolist())
    assert not findings.patterns.pattern.str.contains("like|lot").any()
    rules = [wl.rules(findings.save_rules(f"r.{kind}"), name=kind) for kind in ("csv", "tsv")]
    project.apply(*rules)
    texts = {record["id"]: record["text"] for record in documents}
    truth = {name: label for label, members in names.items() for name in members}
    votes = project.votes().to_table()
    new = votes[votes.doc_id == "new"]
    assert {*new.source.str[:3]} == {"gro", "csv", "tsv"}
    assert {*zip(new.start, new.label, strict=True)} == {(17, CITY)}
    for vote in votes[votes.doc_id != "new"].itertuples():
        assert vote.label == truth[texts[vote.doc_id][vote.start : vote.end]]
    # Each rule finds in the text what it was learnt from.
    assert votes.source.nunique() == 1 + 2 * len(findings.patterns)
    (project.folder / "r.tsv").write_text("my own")
    with pytest.raises(wl.WeaklabError, match="in the way"):
        findings.save_rules("r.tsv")


def test_a_name_that_suits_a_rival_as_well_is_left_out(make_project):
    rng = random.Random(0)
    cities, lands, both, others = (invented(size, rng) for size in (12, 12, 12, 200))
    texts = [f"Its mayor left {name}" for name in cities + both]
    texts += [f"The king rules {name}" for name in lands + both]
    texts += [f"We met {name} there" for name in others]
    project = make_project(texts, labels=["city", "land"])
    alone = found(project.bootstrapped(wl.bootstrap({"city": cities[:3]})))
    rivals = found(project.bootstrapped(wl.bootstrap({"city": cities[:3], "land": lands[:3]})))
    assert alone["city"] >= {*cities[3:], *both}
    assert rivals == {"city": {*cities[3:]}, "land": {*lands[3:]}}


def test_it_stops_where_a_chain_of_patterns_leads_away(make_project):
    names = invented(120, random.Random(0))
    words = [name.lower() for name in invented(130, random.Random(1))]
    # Each name shares contexts with its neighbours in the list, and none with those further on.
    texts = [f"The {words[n + k]} {name}" for n, name in enumerate(names) for k in range(10)]
    findings = make_project(texts).bootstrapped(wl.bootstrap({CITY: names[:3]}))
    assert "drift" in repr(findings)
    assert {*names[3:8]} <= found(findings)[CITY] <= {*names[:20]}


def test_lists_teach_but_an_address_does_not(make_project):
    texts = ["They chose Togo, Benin and Ghana today", "A note reads Lyon, Ghana; nothing more"]
    texts += [f"We met {name} there." for name in invented(20, random.Random(0))]
    findings = make_project(texts).bootstrapped(wl.bootstrap({CITY: "Ghana"}))
    assert {*findings.found.query("round == 1").name} == {"Togo", "Benin"}


def test_the_encoder_tells_apart_names_whose_patterns_are_alike(make_project, encoder):
    cities = ["Madrid", "Lisbon", "Vienna", "Barcelona", "Prague", "Budapest"]
    artists = ["Mozart", "Beethoven", "Bach", "Chopin", "Schubert", "Brahms"]
    texts = [f"I adore {name} so much." for name in cities + artists]
    texts += [f"We met {name} there." for name in invented(30, random.Random(0))]
    grown = wl.bootstrap({CITY: cities[:3], ARTIST: artists[:3]})
    assert found(make_project(texts).bootstrapped(grown)) == {}
    findings = make_project(texts, encoder=encoder).bootstrapped(grown)
    assert found(findings) == {CITY: {*cities[3:]}, ARTIST: {*artists[3:]}}


def test_rare_counts_are_forgotten_when_there_is_no_room(make_project, monkeypatch):
    names, documents = planted()
    rare = [f"One {name.lower()} {name} {name.lower()}" for name in invented(900, random.Random(9))]
    monkeypatch.setattr(contexts, "MOST_COUNTS", 3500)
    project = make_project(documents)
    project.ingest(rare)
    new = found(project.bootstrapped(wl.bootstrap({CITY: names[CITY][:3]})))[CITY]
    assert new <= {*names[CITY]} and len(new) >= 20


def test_facts_and_their_patterns(make_project):
    rng = random.Random(0)
    wordings = {
        "founded": ["[{}|PER] set up [{}|ORG]", "[{1}|ORG], the brainchild of [{0}|PER]"],
        "works_for": ["[{}|PER] clerks at [{}|ORG]", "[{}|PER] is paid by [{}|ORG]"],
        None: ["[{}|PER] walked past [{}|ORG]"],
    }
    facts = {label: [tuple(invented(2, rng)) for _ in range(12)] for label in wordings}
    marked = [w.format(*fact) for label in facts for fact in facts[label] for w in wordings[label]]
    documents = [document(str(number), text) for number, text in enumerate(marked)]
    project = make_project(documents, labels=RELATIONS, task="pairs")
    seeds = {"founded": facts["founded"][:2], "works_for": [*facts["works_for"][:2], ("A", "B")]}
    notes = project.apply(wl.bootstrap(seeds)).notes
    assert "no candidate is ('A', 'B')" in notes[-1]
    truth = {(*fact, label) for label in seeds for fact in facts[label]}
    assert {*named(project.votes().to_table(), documents, "label")} == truth
    findings = project.bootstrapped("bootstrap")
    assert len(findings.found) == 20
    assert {*map(tuple, findings.found[["head", "tail", "label"]].values)} < truth
    project.discard("bootstrap")
    project.apply(wl.rules(findings.save_rules("rules.tsv")))
    assert sorted(named(project.votes().to_table(), documents, "label")) == sorted([*truth] * 2)


def test_seeds_from_a_file_and_those_that_never_occur(make_project):
    names, documents = planted()
    project = make_project(documents)
    rows = [f"/Location/City;{name}" for name in [*names[CITY][:3], "Atlantis"]]
    lines = ["My seeds", "Type;Seed", *rows, "", f"{FIRM};Acme"]
    (project.folder / "seeds.csv").write_text("\n".join(lines))
    notes = "\n".join(project.apply(wl.bootstrap("seeds.csv")).notes)
    assert "no candidate is 'Atlantis' or 'Acme'" in notes and f"nothing for {FIRM}" in notes
    assert "'Atlantis' or 'Acme'" in repr(project.bootstrapped("seeds"))
    (project.folder / "seeds.csv").write_text(f"name,label\n{names[ARTIST][0]},{ARTIST}")
    assert {*project.votes().to_table().label} == {ARTIST}


def test_a_seed_with_nothing_to_teach_still_votes(make_project):
    project, grown = make_project(["Hello from Oslo"]), wl.bootstrap({CITY: ["Oslo"]})
    project.apply(grown)
    assert project.votes().to_table().label.tolist() == [CITY]
    findings = project.bootstrapped(grown)
    assert findings.found.empty and findings.patterns.empty
    with pytest.raises(wl.WeaklabError, match="no patterns to save"):
        findings.save_rules("rules.tsv")
    with pytest.raises(wl.WeaklabError, match="Did you mean 'grown'"):
        project.bootstrapped("grwon")


@pytest.mark.parametrize(
    ("task", "text", "seeds", "words"),
    [
        ("mentions", "Hello from Oslo", {CITY: ["oslo"]}, "no candidate is 'oslo'"),
        ("mentions", "no names here", {CITY: ["Oslo"]}, "nothing to start from"),
        ("mentions", "Hello from Oslo", {"/location/cty": ["Oslo"]}, "Did you mean"),
        ("mentions", "Hello from Oslo", pd.DataFrame({"name": ["Oslo"]}), "label"),
        ("pairs", "Oslo and Rome", {CITY: ["Oslo"]}, "a pair of names"),
        ("texts", "Hello from Oslo", {CITY: ["Oslo"]}, "use wl.similar_to"),
    ],
)
def test_bad_seeds_are_refused(make_project, task, text, seeds, words):
    with pytest.raises(wl.WeaklabError, match=words):
        make_project([text], task=task).apply(wl.bootstrap(seeds))
