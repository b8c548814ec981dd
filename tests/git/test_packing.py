import os
import shutil
import threading
from contextlib import closing
from itertools import count

import pytest
from dulwich.pack import apply_delta
from hypothesis import given
from hypothesis import strategies as st

from gitstate import Store
from gitstate.errors import DamagedStore
from gitstate.git.damage import damaged_objects
from gitstate.git.deltas import delta
from gitstate.git.objects import BLOB, Objects, object_id
from gitstate.git.packing import compact, pack_sizes
from tests.faults import killed_at, needs_fork
from tests.support import assert_healthy, bare, cli, commit_count, eventually, git, upkeep_is_idle

PIECES = st.lists(
    st.sampled_from([b"a\n", b"bb\n", b"c" * 200, b"d" * 70_000, b"\0"]) | st.binary(min_size=1), min_size=1
)


@given(PIECES, PIECES)
def test_a_delta_rebuilds_its_target(base, target):
    assert b"".join(apply_delta(b"".join(base), delta(base, target))) == b"".join(target)


def fill(store, steps):
    for step in steps:
        store.save(
            f"project {step % 30}", technical_decisions=[f"Decision {step} " + "and its reason " * 5], force=True
        )


def every_object(home):
    return git(home, "cat-file", "--batch-all-objects", "--batch-check")


def packed_size(home):
    return sum(path.stat().st_size for path in home.glob(".git/objects/pack/*.pack"))


def test_packs_are_few_and_near_gits_in_size_and_drop_nothing(store, states):
    for start in range(0, 360, 60):
        fill(store, range(start, start + 60))
        git(states, "hash-object", "-w", "--stdin", input=b"unreachable %d" % start)
        before = every_object(states)
        store.upkeep()
        assert every_object(states) == before and git(states, "count-objects").startswith("0 ")
    assert len(pack_sizes(Objects(f"{states}/.git/objects"))) <= 3
    assert_healthy(states)
    ours = packed_size(states)
    git(states, "repack", "-adf")
    assert ours < 1.5 * packed_size(states)
    assert len(store.load("project 0", at="~11").technical_decisions) == 1


def test_packing_starts_by_itself(new_store, states):
    fill(new_store(background=True), range(50))
    eventually(lambda: upkeep_is_idle(states))
    assert int(git(states, "count-objects").split()[0]) < 50
    assert_healthy(states)


def test_a_push_sends_deltas(store, tmp_path):
    origin = bare(tmp_path / "origin.git")
    git(origin, "config", "receive.unpackLimit", "1")
    git(origin, "config", "receive.denyNonFastForwards", "true")  # so that the push goes through git's protocol
    fill(store, range(60))
    store.set_remote(str(origin))
    assert "chain length = 10:" in git(origin, "verify-pack", "-s", *origin.glob("objects/pack/*.idx"))


@needs_fork
def test_a_kill_at_any_step_of_packing_loses_nothing(tmp_path):
    with Store(original := tmp_path / "original", background=False) as store:
        fill(store, range(2))
        store.upkeep()
        fill(store, range(2, 4))
    for step in count(1, 2):
        home = shutil.copytree(original, tmp_path / str(step))
        finished = killed_at(step, lambda home=home: compact(Objects(f"{home}/.git/objects")))
        assert every_object(home) == every_object(original)
        compact(Objects(f"{home}/.git/objects"))
        git(home, "fsck", "--strict")
        if finished:
            break


def test_saves_beside_packing_and_git_gc(store, new_store, states):
    store.save("first")
    packer, done, errors = new_store(), threading.Event(), []

    def repeat(job):
        while not done.is_set():
            try:
                job()
            except Exception as error:
                errors.append(error)

    threads = [
        threading.Thread(target=repeat, args=[job])
        for job in (packer.upkeep, lambda: git(states, "gc", "-q", check=False))
    ]
    for thread in threads:
        thread.start()
    try:
        fill(store, range(100))
    finally:
        done.set()
        for thread in threads:
            thread.join()
    assert not errors and commit_count(states) == 101
    assert_healthy(states)


def test_a_pack_that_does_not_read_back_replaces_nothing(store, states, monkeypatch):
    fill(store, [0, 30, 60])
    monkeypatch.setattr("gitstate.git.deltas.delta", lambda base, target: delta(base, target[::-1]))
    with pytest.raises(DamagedStore):
        store.upkeep()
    assert not packed_size(states)
    assert_healthy(states)


def test_an_abandoned_object_that_is_written_again_is_safe_from_gits_pruning(home):
    git(home, "init", "-q")
    objects = Objects(f"{home}/.git/objects")
    oid = git(home, "hash-object", "-w", "--stdin", input=b"abandoned")
    os.utime(objects.loose_path(oid), (0, 0))
    objects.add(BLOB, b"abandoned")
    objects.flush()
    git(home, "prune", "--expire=2.weeks.ago")
    assert oid in every_object(home)


@pytest.mark.parametrize(
    "setting", ["repack.useDeltaBaseOffset=true", "repack.useDeltaBaseOffset=false", "pack.indexVersion=1"]
)
def test_gits_packs_are_read_as_git_reads_them(store, states, setting):
    fill(store, range(0, 600, 15))
    git(states, "-c", setting, "repack", "-adfq")
    with closing(Objects(f"{states}/.git/objects")) as objects:
        found = {oid: (kind, data) for oid, kind, data in objects.contents(range(5))}
        assert sorted(found) == [line[:40] for line in every_object(states).splitlines()]
        assert all(object_id(*each) == oid and objects.find(oid) == each for oid, each in found.items())


def test_no_damage_to_a_pack_is_read_as_an_object(store, states):
    fill(store, [0, 30, 60])
    store.upkeep()
    store.close()
    [pack] = states.glob(".git/objects/pack/*.pack")
    whole, ids = pack.read_bytes(), [line[:40] for line in every_object(states).splitlines()]
    head = git(states, "rev-parse", "HEAD")
    for place in range(12, len(whole) - 20, 7):
        for damaged in (whole[:place], whole[:place] + bytes([whole[place] ^ 0x85]) + whole[place + 1 :]):
            pack.write_bytes(damaged)
            with closing(Objects(f"{states}/.git/objects")) as objects:
                assert damaged_objects(objects, [head]) or all(object_id(*objects.typed(oid)) == oid for oid in ids)


@pytest.mark.parametrize("reached_by", ["the branch", "a tag", "nothing"])
def test_doctor_finds_and_mends_a_damaged_pack(store, states, reached_by):
    store.save("p", facts=["swordfish"])
    store.save("p", facts=["damaged"])
    store.purge(text="swordfish")  # it leaves one pack, which a repair would write again byte for byte
    if reached_by == "a tag":
        git(states, "tag", "-am", "Mine", "mine")
    blob = git(states, "rev-parse", "HEAD:p/current_state.json")
    if reached_by != "the branch":
        git(states, "reset", "-q", "--hard", "@~2")
    store.close()
    [pack] = states.glob(".git/objects/pack/*.pack")
    offset = int(
        next(line for line in git(states, "verify-pack", "-v", pack).splitlines() if blob in line[:40]).split()[4]
    )
    pack.write_bytes((whole := pack.read_bytes())[: offset + 12] + b"oops" + whole[offset + 16 :])
    assert "FAULT store" in cli("doctor", code=1) and "history whole" in cli("doctor", "--repair")
    assert_healthy(states)
