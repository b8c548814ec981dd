"""Time against the size of one state."""

import re
from functools import partial

from gitstate import Store
from gitstate.model.redact import redact
from tests.benchmarks.harness import heading, interleaved, row
from tests.benchmarks.workload import Workload


def growth(folder):
    heading("Ten times the input")
    work, stores = Workload(1), {}
    texts = {size: [f"{number} {work.text(12)}" for number in range(size)] for size in (4000, 40_000)}
    traps = "://a:sk-eyJ-----BEGIN PRIVATE KEY-----authorization: bearer secret access key 1234567890:AA"

    def compare(measure, job):
        times = interleaved(
            5, **{str(size): lambda number, size=size: (partial(job, size, number), "") for size in texts}
        )
        row(measure, times["40000"], "a tenth of it", times["4000"], 15)

    def first_save(size, number):
        stores[size] = Store(folder / f"{size}-{number}", background=False)
        return stores[size].save("p", technical_decisions=texts[size]).version

    compare("saving 40,000 decisions (4 MB)", first_save)
    compare(
        "one more save to that state", lambda size, number: stores[size].save("p", current_focus=str(number)).version
    )
    compare("loading it", lambda size, _: stores[size].briefing("p"))
    compare("redacting 4 MB of prose", lambda size, _: redact(" ".join(texts[size])))
    compare(
        "redacting 4 MB of near misses",
        lambda size, _: redact("".join(piece * size for piece in re.findall(r".+?(?:-+|:| |$)", traps))),
    )
