import pytest

import weaklab as wl

TEXT = "We saw NA, Zoë and the New York Times."
CITY, ARTIST = "/location/city", "/person/artist"
RDFS = "http://www.w3.org/2000/01/rdf-schema#"
TRIPLES = f"""# A comment
<http://x/Q1> <{RDFS}label> "Zo\\u00EB"@en .
<http://x/Q1> <{RDFS}label> "York"@de .
<http://x/Q1> <http://www.w3.org/2004/02/skos/core#altLabel> "NA" .
<http://x/Q1> <http://x/P31> <http://x/Q2> .
<http://x/Q2> <{RDFS}subClassOf> <http://x/Q3> .
<http://x/Q3> <{RDFS}subClassOf> <http://x/Q2> .
<http://x/Q4> <{RDFS}label> "Times"@en .
<http://x/Q4> <http://x/P31> <http://x/Q5> .
"""


@pytest.fixture
def look_up(make_project):
    def look_up(source, files=(), text=TEXT, **options):
        project = make_project([text], f"kb = wl.kb_lookup({source!r}, **{options!r})")
        for name, content in dict(files).items():
            (project.folder / name).parent.mkdir(exist_ok=True)
            (project.folder / name).write_text(content, encoding="utf-8")
        notes, votes = " ".join(project.apply().notes), project.votes().to_table()
        return [(text[v.start : v.end], v.label) for v in votes.itertuples()], notes, project

    return look_up


@pytest.mark.parametrize(
    ("source", "content", "options"),
    [
        ("kb.tsv", f"name\ttype\taliases\nZoë\t{ARTIST}\tNA|Nobody\n", {}),
        (
            "kb.csv",
            "who,type\nNA,P\nZoë,P\n",
            {"labels": {"P": ARTIST}, "columns": {"name": "who"}},
        ),
        ("kb.txt", "NA\n\nZoe\u0308\n", {"label": ARTIST}),
        ("kb.json", f'{{"NA": "{ARTIST}", "Zoë": ["/person", "{ARTIST}"]}}', {}),
        ("kb.json", f'{{"{ARTIST}": ["NA", ["Zoë"]]}}', {}),
        ("kb.jsonl", f'{{"name": "NA", "type": "{ARTIST}", "aliases": ["Zoë"]}}', {}),
        ("kb.nt", TRIPLES, {"labels": {"Q3": ARTIST}}),
    ],
)
def test_every_format_gives_the_same_votes(look_up, source, content, options):
    assert look_up(source, {source: content}, **options)[0] == [("NA", ARTIST), ("Zoë", ARTIST)]


def test_an_unknown_type_is_an_error_without_a_mapping_and_counted_with_one(look_up):
    files = {"kb.csv": f"name,type\nZoë,{ARTIST}\nNA,film\n#N/A,{CITY}\n"}
    with pytest.raises(wl.WeaklabError, match=r"kb\.csv, line 3 has the type 'film'"):
        look_up("kb.csv", files)
    votes, notes, _ = look_up("kb.csv", files, labels={})
    assert votes == [("Zoë", ARTIST)]
    assert "1 name of 1 unmapped type, such as 'film'" in notes
    assert "1 name that can never match" in notes


@pytest.mark.parametrize("source", ["lists", "lists/*.txt"])
def test_a_folder_or_glob_is_followed(look_up, source):
    _, _, project = look_up(source, {"lists/a.txt": "NA"}, label=CITY)
    assert project.apply().ran == []
    (project.folder / "lists/b.txt").write_text("York")
    assert project.apply().votes == 2
    (project.folder / "lists/b.txt").write_text("Paris")
    assert project.apply().votes == 1


def test_nested_repeated_and_ambiguous_names(look_up):
    names = {"New York": [CITY, CITY, ARTIST], "New York Times": "/organization"}
    expected = [("New York", wl.one_of(CITY, ARTIST)), ("New York Times", "/organization")]
    assert look_up(names)[0] == expected


def test_case_does_not_change_what_a_word_is(look_up):
    text = "He joined NatO. Then Acme INC. paid us A$ 5 for F# at the U.N. and Yahoo! too."
    found = look_up(["nato", "inc.", "u.n.", "f#", "a$"], text=text, label=CITY, ignore_case=True)
    assert [name for name, _ in found[0]] == ["NatO", "INC.", "A$", "F#", "U.N."]
    assert look_up(["US", "Yahoo!"], text=text, label=CITY)[0] == [("Yahoo!", CITY)]
