"""Search by meaning, with the real model. It is downloaded once, into the checkout's `.cache`."""

import json
import shutil
import sqlite3
import sys
from contextlib import closing
from pathlib import Path

import pytest

from gitstate import disk
from gitstate.errors import NoMeaning
from tests.support import HUB_VARIABLES, cli, eventually, git, upkeep_is_idle, work_repository

pytest.importorskip("onnxruntime", reason="needs the extra `meaning`")

# No question shares a word with its answer.
ANSWERS = {
    "which car do we own?": "The company vehicle is a blue van",
    "when does the team release?": "Deployments go out every Thursday morning",
    "is there a spending limit?": "The budget is capped at 4,000 euros",
}
FOREIGN = [
    "使用数据库存储用户",
    "发票按月开具",
    "Die Rechnungen werden monatlich verschickt",
    "Das Lager schließt um acht",
]
FILLER = [f"Shelf {number} holds screws of size {number}" for number in range(60)]


@pytest.fixture
def shop(store):
    store.save("shop", technical_decisions=[*ANSWERS.values(), *FOREIGN, *FILLER])
    return store


@pytest.fixture
def turned_on(shop, states):
    cli("config", "meaning", "true", env=HUB_VARIABLES)
    eventually(lambda: upkeep_is_idle(states))
    shop.upkeep()
    return shop


@pytest.fixture
def model_folder(turned_on, states, home):
    """A copy of the model."""
    [files] = json.loads((states / ".git/gitstate-kept/model.json").read_text()).values()
    (folder := home / "my model").mkdir()
    for path in files:
        shutil.copy(path, folder)
    return folder


def best(store, query, *project):
    return next((hit.text for hit in store.search(query, *project).hits), None)


def vectors(states):
    with closing(sqlite3.connect(states / ".git/gitstate/vectors.db")) as database:
        return database.execute("SELECT id, digest FROM vectors").fetchall()


def test_other_words_find_it_through_the_server_only_once_it_is_on(shop, server, request):
    def answered():
        replies = {answer: server.call("search_project_states", query=question) for question, answer in ANSWERS.items()}
        return [answer in reply.splitlines()[0] for answer, reply in replies.items()]

    assert answered() == [False] * 3
    request.getfixturevalue("turned_on")
    assert answered() == [True] * 3
    server.save("zoo", facts=["The puppy is called Rex"])
    assert "Rex" in server.call("search_project_states", query="name of our dog").splitlines()[0]
    assert "Rex" not in server.call("search_project_states", query="name of our dog", project_name="shop")


def test_a_language_that_the_model_lacks_gets_what_words_alone_give(turned_on):
    queries = ["发票怎么开", "Wann werden Rechnungen verschickt", "猫"]
    with_meaning = [turned_on.search(query).hits for query in queries]
    turned_on.save("shop", facts=["缓存使用 Redis"])
    assert best(turned_on, "why do we use Redis?") == "缓存使用 Redis"
    turned_on.configure("meaning", "false")
    assert with_meaning == [turned_on.search(query).hits for query in queries] and with_meaning[0]


def test_vectors_are_made_off_the_lock_and_until_then_search_says_so(turned_on, states):
    turned_on.save("shop", facts=[f"Crate {number} holds nails" for number in range(50)])
    results = turned_on.search("crate 7")
    assert "50 items have no vector yet" in results.note and results.hits[0].text == "Crate 7 holds nails"
    with disk.Lock(str(states / ".git/gitstate/lock")) as lock:
        assert lock.acquire()
        cli("upkeep", "--background", timeout=25)
    assert not turned_on.search("crate 7").note


def test_a_folder_serves_as_the_model_and_changing_it_makes_the_vectors_again(turned_on, model_folder, states):
    before = vectors(states)
    turned_on.configure("meaningModel", str(model_folder))
    turned_on.upkeep()
    assert not set(before) & set(vectors(states)) and len(vectors(states)) == len(before)
    assert best(turned_on, "which car do we own?") == ANSWERS["which car do we own?"]
    with pytest.raises(NoMeaning, match="There is no model in"):
        turned_on.configure("meaningModel", "./nowhere")
    assert turned_on.settings()["meaningModel"] == str(model_folder)


def test_what_is_missing_or_damaged_is_named_and_words_still_answer(turned_on, model_folder, states, monkeypatch):
    def note():
        results = turned_on.search("budget")
        assert results.hits[0].text == "The budget is capped at 4,000 euros"
        return results.note

    (states / ".git/gitstate/vectors.db").write_bytes(b"damaged" * 1000)
    assert "will be made again" in note() and "no vector yet" in note()
    turned_on.configure("meaningModel", str(model_folder))
    (model_folder / "model_quantized.onnx").write_bytes(b"damaged")
    assert "cannot be loaded" in note() and "FAULT meaning" in cli("doctor", code=1)
    git(states, "config", "gitstate.meaningModel", "someone/another")
    assert "`gitstate config meaning true` downloads it" in note()
    monkeypatch.setitem(sys.modules, "onnxruntime", None)
    assert "needs the extra gitstate[meaning]" in note()


def test_a_purge_erases_them_and_an_amended_history_gets_its_own(turned_on, states):
    [erased] = [each for each in turned_on.search("vehicle").hits if "van" in each.text]
    before = {digest for _, digest in vectors(states)}
    turned_on.purge(text=erased.text)
    assert not list(states.glob(".git/gitstate/vectors.db*"))
    turned_on.upkeep()
    assert len(before - {digest for _, digest in vectors(states)}) == 1
    turned_on.save("shop", facts=["Lunch is at noon"])
    assert best(turned_on, "when do we eat?") == "Lunch is at noon"
    git(states, "reset", "-q", "--hard", "HEAD~1")
    turned_on.save("shop", facts=["The puppy is called Rex"])
    assert best(turned_on, "name of our dog") == "The puppy is called Rex"


def test_nothing_of_it_is_imported_while_it_is_off_or_by_a_hook(shop, home, request):
    def imports(*arguments, **options):
        said = cli(*arguments, env={"PYTHONPROFILEIMPORTTIME": "1"}, **options)
        return [name for name in ("numpy", "onnxruntime", "huggingface_hub") if f" {name}\n" in said]

    cli("link", "shop", cwd=(code := work_repository(home / "shop")))
    assert imports("search", "car") == imports("upkeep") == [] and not Path(home, ".cache").exists()
    request.getfixturevalue("turned_on")
    assert imports("search", "car") == ["numpy", "onnxruntime"]
    for name in ("SessionStart", "UserPromptSubmit", "Stop"):
        event = {"hook_event_name": name, "cwd": str(code), "prompt": "which car do we own?"}
        assert imports("hook", input=json.dumps(event)) == []
