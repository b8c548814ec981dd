"""Disk use, against the peer and against git's own packing."""

from functools import partial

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


def disk(folder):
    heading("Disk")
    work = Workload(1)
    with gitstate_server(folder / "one") as ours, Peer(folder / "peer") as peer:
        ours.save(name := work.names[0], **work.live_fields(name))
        times = interleaved(
            2000 - 3,
            ours=lambda _: (partial(ours.save, name, **work.next_save(name)), "Saved"),
            peer=lambda _: (partial(peer.keep, name, work.live_fields(name)), name),
        )
        eventually(partial(upkeep_is_idle, folder / "one"), 300)
        for server in (ours, peer):  # SQLite's write-ahead log goes when its program exits
            server.process.stdin.close()
            server.process.stdin = None
            server.process.wait(60)
        assert not list(folder.glob("*/**/*-wal"))
        at_rest = "whole store at rest after 2,000 saves to one project"
        row(at_rest, disk_use(folder / "one"), "peer", disk_use(folder / "peer"), 0.5, "MB")
        row("the last 200 of those saves", times["ours"][-200:], "peer", times["peer"][-200:])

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
