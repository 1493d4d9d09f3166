import logging
import subprocess
import sys
import time
import traceback

import pytest
from chat_server import ChatServer, refusal
from marked_pairs import RELATIONS, document, named

import weaklab as wl

KEY = "sk-made-up-0123456789"
TEXTS = ["win a prize", "see you", "win a prize", "lunch {labels}?"]


@pytest.fixture
def server(monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with ChatServer() as server:
        yield server
        server.shutdown()


@pytest.fixture
def mail(make_project):
    def make(texts=TEXTS):
        records = [{"id": f"d{n}", "text": text} for n, text in enumerate(texts)]
        return make_project(records, labels=["ham", "spam"], task="texts")

    return make


def asking(server, template="{text}", **options):
    return wl.prompt(template, url=server.url, model="tiny", name="llm", **options)


def votes(project):
    return dict(project.votes().to_table()[["doc_id", "label"]].values)


def test_each_distinct_prompt_is_asked_once_ever(server, mail):
    project, template = mail(), 'One of {labels}, not {"a": 1}: {text}'
    project.preview(asking(server, template))
    project.apply(asking(server, template, concurrency=2))
    assert votes(project) == {"d0": "spam", "d1": "ham", "d2": "spam", "d3": "ham"}
    expected = [f'One of ham, spam, not {{"a": 1}}: {text}' for text in sorted({*TEXTS})]
    assert sorted(server.prompts) == expected
    request = server.requests[0]
    assert [request[name] for name in ("path", "model", "temperature", "key")] == [
        "/v1/chat/completions", "tiny", 0, None,
    ]  # fmt: skip
    project.save("llm")
    project.ingest([{"id": "new", "text": "win again"}])
    assert votes(wl.Project(project.folder))["new"] == "spam"
    assert len(server.requests) == 4


def test_a_preview_makes_few_calls(server, mail, caplog):
    project = mail([f"win {n}" for n in range(60)])
    assert [project.preview(asking(server)).attrs["hits"] for _ in range(2)] == [50, 50]
    assert len(server.requests) == 50 and "50 calls of a preview" in caplog.text
    assert project.preview(asking(server), all=True).attrs["hits"] == len(server.requests) == 60


def test_other_options_or_labels_ask_again(server, mail):
    project = mail(["hello"])
    project.apply(asking(server, "{labels}? {text}"))
    project.add_labels("news")
    project.apply()
    project.apply(asking(server, "{labels}? {text}", options={"temperature": None, "seed": 1}))
    assert server.prompts == ["ham, spam? hello", *["ham, news, spam? hello"] * 2]
    assert server.requests[2]["seed"] == 1 and "temperature" not in server.requests[2]


def test_an_answer_outside_the_labels_abstains(server, mail):
    server.reply = lambda prompt: None if prompt == "nothing" else prompt
    texts = ['**"Spam".**', "<think>spam?</think>\nham", "not spam", "ham or spam", "NONE"]
    project = mail([*texts, "not(ham)", "nothing"])
    notes = project.apply(asking(server)).notes
    assert votes(project) == {"d0": "spam", "d1": "ham"}
    assert "abstained on 5 answers" in notes[1]
    project.apply(asking(server, labels=["ham"]))
    assert votes(project) == {"d1": "ham"}
    project.apply(asking(server, labels={"not spam": "ham", "spam": None}))
    assert votes(project) == {"d2": "ham"}
    assert len(server.requests) == 7


def test_mentions_and_pairs(server, make_project):
    documents = [document("a", "[Ann|PER] founded [Acme]", [(0, 1), (1, 0)])]
    server.reply = lambda prompt: "Artist" if prompt.startswith("Ann") else "none"
    project = make_project(documents)
    project.apply(asking(server, "{text}/{type}/{right}"))
    assert sorted(server.prompts) == ["Acme//", "Ann/PER/founded Acme"]
    assert project.votes().to_table().label.tolist() == ["/person/artist", "NONE"]
    server.reply = lambda prompt: "Works for" if prompt == "Ann Acme: Ann founded Acme" else "?"
    project = make_project(documents, labels=RELATIONS, task="pairs")
    project.apply(asking(server, "{head} {tail}: {sentence}"))
    assert named(project.votes().to_table(), documents, "label") == [("Ann", "Acme", "works_for")]


def test_the_limit_holds_across_runs_and_can_be_raised(server, mail, caplog):
    project = mail([f"text {n}" for n in range(9)])
    project.apply(asking(server, max_calls=4))
    assert "has made its 4 calls" in caplog.text
    project.ingest(["one more"])
    project.apply()
    assert len(server.requests) == len(votes(project)) == 4
    project.apply(asking(server, max_calls=7))
    assert len(server.requests) == len({*server.prompts}) == len(votes(project)) == 7


def test_limits_hold_across_shards_and_processes(server, mail, monkeypatch):
    monkeypatch.setenv("WEAKLAB_THREADS", "3")
    project, server.delay = mail(["first"]), 0.03
    for shard in range(5):
        project.ingest([f"text {shard} {n}" for n in range(12)], split=["dev", "train"][shard % 2])
    assert len(project._workspace.manifest.shards) > 1
    call = f"wl.prompt('{{text}}', url={server.url!r}, model='tiny', max_calls=50, concurrency=3)"
    source = project.folder / "labeling_functions" / "main.py"
    source.write_text(f"import weaklab as wl\nllm = {call}")
    # A preview takes no lock on the store, so these do ask at the same time.
    script = "import weaklab as wl; wl.Project().preview('llm')"
    with subprocess.Popen([sys.executable, "-c", script], cwd=project.folder) as other:
        while not server.requests and other.poll() is None:
            time.sleep(0.01)
        project.apply()
    assert other.returncode == 0
    assert len(server.requests) == len({*server.prompts}) == len(votes(project)) == 50
    assert server.busiest == 3


def test_passing_failures_are_retried_and_cost_no_calls(server, mail):
    project = mail(["win"])
    server.script = [refusal(status) for status in (408, 409, 500, 503)]
    server.script += [refusal(400, {"x-should-retry": "true", "retry-after-ms": "1"})]
    server.script += [refusal(429, {"Retry-After": "0.7"})]
    project.apply(asking(server, retries=6, max_calls=1))
    assert votes(project) == {"d0": "spam"}
    assert server.requests[6]["at"] - server.requests[5]["at"] >= 0.7


@pytest.mark.parametrize(
    ("reply", "requests", "words"),
    [
        (refusal(400, message="No such option"), 1, "HTTP 400.*No such option"),
        (refusal(404), 1, "Check url="),
        (refusal(429, code="insufficient_quota"), 1, "HTTP 429"),
        (refusal(500, {"x-should-retry": "false"}), 1, "HTTP 500"),
        (refusal(429, {"Retry-After": "Fri, 01 Jan 2100 00:00:00 GMT"}), 1, "gave up"),
        (refusal(307, {"Location": "/elsewhere"}), 1, "HTTP 307"),
        (refusal(502), 3, "gave up after 3 attempts"),
        ((200, {}, ["a page"]), 1, "other than a chat completion"),
    ],
)
def test_a_lasting_failure_stops_it_and_keeps_its_answers(server, mail, reply, requests, words):
    project, function = mail(), asking(server, retries=2, concurrency=1)
    server.script = ["ham", *[reply] * requests]
    with pytest.raises(wl.WeaklabError, match=words):
        project.apply(function)
    assert len(server.requests) == 1 + requests
    project.apply(function)
    assert len(server.requests) == 3 + requests and len(votes(project)) == 4


def test_a_timeout_counts_and_a_prompt_that_is_too_long_abstains(server, mail):
    project = mail(["win"])
    server.script = [refusal(400, code="context_length_exceeded")]
    assert "abstained on 1 answer" in project.apply(asking(server)).notes[1]
    server.delay = 0.5
    project.apply(asking(server, "Now {text}", timeout=0.05, max_calls=1))
    assert len(server.requests) == 2 and votes(project) == {}


def test_the_key_goes_to_the_server_and_nowhere_else(server, mail, monkeypatch, caplog, capfd):
    caplog.set_level(logging.DEBUG)
    project, function = mail(), asking(server, key_variable="CHAT_KEY", concurrency=1, retries=0)
    shown = [repr(function), repr(vars(function))]
    for key, reply in [
        ("", None),
        (f"{KEY}\nsecond line", None),
        (KEY, refusal(401, message=f"Wrong key {KEY[:-2]}**")),
        (KEY, refusal(500, message=f"Choked on Bearer {KEY}")),
    ]:
        monkeypatch.setenv("CHAT_KEY", key)
        server.script = [reply]
        with pytest.raises(wl.WeaklabError) as failure:
            project.apply(function)
        shown += traceback.format_exception(failure.value)
    server.script = [f"Your key is {KEY}"]
    shown += project.apply(function).notes
    project.save("llm")
    assert {request["key"] for request in server.requests} == {f"Bearer {KEY}"}
    files = [path.read_bytes() for path in project.folder.rglob("*") if path.is_file()]
    assert any(b"Your key is [key]" in content for content in files)
    assert KEY[:12] not in repr([shown, files, caplog.text, capfd.readouterr()])
    monkeypatch.delenv("CHAT_KEY")
    assert wl.Project(project.folder).apply().ran == []


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"url": ""}, "needs the address"),
        ({"url": "127.0.0.1:8000"}, "needs the address"),
        ({"url": f"http://127.0.0.1/v1?key={KEY}"}, "addresses are logged"),
        ({"url": f"http://me:{KEY}@127.0.0.1/v1"}, "addresses are logged"),
        ({"key_variable": KEY}, "never the key itself"),
        ({"model": ""}, "needs model="),
        ({"concurrency": 0}, "from 1 to 256"),
        ({"max_calls": None}, "whole number"),
        ({"options": {"stop": {1}}}, "JSON"),
        ({"labels": []}, "empty"),
        ({"labels": ["spma"]}, "Did you mean 'spam'"),
        ({"labels": {"Yes": "spam", "yes!": "ham"}}, "tell its answers apart"),
        ({"template": "{txet}"}, "Did you mean 'text'"),
        ({"template": "One of {labels}?"}, "asks every candidate the same"),
    ],
)
def test_bad_arguments_are_refused_before_any_call(server, mail, options, words):
    with pytest.raises(wl.WeaklabError, match=words) as failure:
        arguments = {"template": "{text}", "url": server.url, "model": "tiny"} | options
        mail().apply(wl.prompt(**arguments))
    assert KEY not in str(failure.value) and not server.requests


def test_damaged_answers_stop_only_this_function(server, mail):
    project = mail()
    (project.folder / "store" / "answers.sqlite").write_text("not a database" * 20)
    with pytest.raises(wl.WeaklabError, match="delete it to ask again"):
        project.apply(asking(server), wl.regex("win", "spam"))
    assert votes(project) == {"d0": "spam", "d2": "spam"}
