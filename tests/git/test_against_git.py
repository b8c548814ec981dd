"""The parts of git that are written here, with the `git` program as the oracle."""

import random
import time

import pytest

from gitstate.errors import DamagedStore
from gitstate.git import trees
from gitstate.git.ancestry import commits_between, is_ancestor, merge_bases
from gitstate.git.commits import add_commit, read_commit
from gitstate.git.index import Index
from gitstate.git.objects import BLOB, COMMIT, Objects
from tests.support import git

# Names whose order differs between a tree and the index, or with and without a folder's slash.
FOLDERS = ["a", "a b", "a.b", "a-", "a0", "é", "数据"]


@pytest.fixture
def objects(home):
    git(home, "init", "-q")
    return Objects(f"{home}/.git/objects")


def test_edited_trees_and_indexes_are_what_git_would_write(objects, home):
    chance, tree, files = random.Random(3), None, {}
    index = Index(f"{home}/.git/index")
    paths = [f"{folder}/{name}" for folder in FOLDERS for name in ("x", "x.y/z")] + ["a!", "a1"]
    paths += [f"file {number}" for number in range(150)]
    for step in range(40):
        entry = trees.Entry(trees.FILE, objects.add(BLOB, b"%d" % step))
        changes = {path: chance.choice([entry, entry, None]) for path in chance.sample(paths, 3 if step else 160)}
        old, tree = tree, trees.edit(objects, tree, changes)
        assert {path: new for path, _, new in trees.changed_files(objects, old, tree)} == {
            path: new for path, new in changes.items() if files.get(path) != new
        }
        files = {path: each for path, each in (files | changes).items() if each}
        objects.flush()
        (home / ".git/index").write_bytes(index.edited({path: (each, None) for path, each in changes.items()}, dict))
        assert git(home, "write-tree") == tree and trees.files(objects, tree) == files


@pytest.mark.parametrize("skew", [0, 3, 10**6])
def test_ancestry_whatever_the_clocks_say(objects, home, skew):
    chance, commits, reach = random.Random(skew), [], {}
    empty = trees.edit(objects, None, {})
    for number in range(40):
        parents = chance.sample(commits[-6:], min(len(commits), chance.choice([0, 1, 1, 1, 2, 2])))
        commits.append(add_commit(objects, empty, parents, "A <a>", str(number), 10**9 + chance.randint(-skew, skew)))
        reach[commits[-1]] = {commits[-1]}.union(*(reach[parent] for parent in parents))
    objects.flush()
    assert set(git(home, "rev-list", commits[-1]).split()) == reach[commits[-1]]
    for one in commits:
        for other in commits:
            common = reach[one] & reach[other]
            assert is_ancestor(objects, one, other) == (one in reach[other])
            assert set().union(*(reach[base] for base in merge_bases(objects, [one], [other]))) == common
            assert {commit.id for commit in commits_between(objects, [one], other)} == reach[other] - common


@pytest.mark.skipif(not hasattr(time, "tzset"), reason="sets the time zone")
@pytest.mark.parametrize("zone", ["UTC", "NST3:30", "NPT-5:45"])
def test_commits_are_written_and_read_as_git_does(objects, home, monkeypatch, zone):
    monkeypatch.setenv("TZ", zone)
    time.tzset()
    for role in ("AUTHOR", "COMMITTER"):
        monkeypatch.setenv(f"GIT_{role}_DATE", f"{10**9} {time.strftime('%z', time.localtime(10**9))}")
    tree, author, message = git(home, "write-tree"), "User <user@example.invalid>", "标题\n\nparent of none\n"
    first = git(home, "commit-tree", tree, input=b"First\n")
    made = git(home, "commit-tree", tree, "-p", first, input=message.encode())
    assert add_commit(objects, tree, [first], author, message, 10**9) == made
    signed = objects.read(made).replace(b"\n\n", b"\ngpgsig -----BEGIN\n \n parent x\n -----END\n\n", 1)
    assert read_commit(objects, objects.add(COMMIT, signed))[1:] == (tree, (first,), author, 10**9, 10**9, message)
    with pytest.raises(DamagedStore):
        read_commit(objects, tree)
