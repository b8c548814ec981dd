"""Disk use, against the peer and against git's own packing."""

from functools import partial

from gitstate.text.wording import counted
from tests.benchmarks.harness import (
    PROGRAM,
    Peer,
    disk_use,
    filled,
    gitstate_server,
    heading,
    interleaved,
    row,
    run_process,
    with_home,
)
from tests.benchmarks.workload import Workload
from tests.support import eventually, git, upkeep_is_idle


def at_rest(home, peers_folder, projects, limit):
    """2,000 saves to each, measured once both have exited. Returns the times of the saves."""
    work = Workload(projects)
    with gitstate_server(home) as ours, Peer(peers_folder) as peer:
        for name in work.names:
            ours.save(name, **work.live_fields(name), force=True)
            peer.keep(name, work.live_fields(name))
        names = work.chance.choices(work.names, k=2000)
        times = interleaved(
            2000 - 2 - projects,
            ours=lambda number: (partial(ours.save, names[number], **work.next_save(names[number])), "Saved"),
            peer=lambda number: (partial(peer.keep, names[number], work.live_fields(names[number])), names[number]),
        )
        eventually(partial(upkeep_is_idle, home), 300)
        for server in (ours, peer):  # SQLite's write-ahead log goes when its program exits
            server.process.stdin.close()
            server.process.stdin = None
            server.process.wait(60)
    assert not [*home.rglob("*-wal"), *peers_folder.rglob("*-wal")]
    measure = f"whole store at rest after 2,000 saves to {counted(projects, 'project')}"
    row(measure, disk_use(home), "peer", disk_use(peers_folder), limit, "MB")
    return times


def disk(folder):
    heading("Disk")
    times = at_rest(folder / "one", folder / "peer", 1, 0.75)
    row("the last 200 of those saves", times["ours"][-200:], "peer", times["peer"][-200:])
    at_rest(folder / "hundred", folder / "peer of a hundred", 100, None)

    work = filled(folder / "many", 1000)
    with gitstate_server(folder / "many/store") as ours:
        for name in work.chance.choices(work.names, k=4000):
            ours.save(name, **work.next_save(name))
    for home, measure in (
        (folder / "one", "2,000 saves to one project"),
        (folder / "many/store", "5,000 saves to 1,000 projects"),
    ):
        eventually(partial(upkeep_is_idle, home), 300)
        run_process([PROGRAM, "upkeep"], env=with_home(home))
        ours = disk_use(home / ".git/objects")
        git(home, "repack", "-adf")
        git(home, "gc", "-q")
        row(f"packed history, {measure}", ours, "`git repack -adf; git gc`", disk_use(home / ".git/objects"), 2, "MB")
