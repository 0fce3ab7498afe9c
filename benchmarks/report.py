"""Time things, and put the resulting tables into the docs."""

import re
import time
import tracemalloc
from pathlib import Path

import pandas as pd

DOCS = Path(__file__).parent.parent / "docs"


def seconds(work, repeats=3):
    """The best time of several runs, after one to warm up."""
    work()
    return min(once(work) for _ in range(repeats))


def once(work):
    began = time.perf_counter()
    work()
    return time.perf_counter() - began


def peak_bytes(work):
    """The most memory that the work's objects, and NumPy's and numba's arrays, took at once."""
    tracemalloc.start()
    work()
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    return peak


def duration(value):
    if value >= 100:
        return f"{value:,.0f} s"
    return f"{value * 1000:.3g} ms" if value < 0.9995 else f"{value:.3g} s"


def publish(name, rows):
    """Print a table, and write it between ``<!-- name -->`` and ``<!-- end -->`` in the docs."""
    table = pd.DataFrame(rows).fillna("")
    cells = [table.columns, ["---"] * table.shape[1], *table.to_numpy()]
    text = "".join(f"| {' | '.join(map(str, row))} |\n" for row in cells)
    print(text, flush=True)
    block = re.compile(f"(<!-- {name} -->\n).*?(<!-- end -->)", re.S)
    for page in DOCS.glob("*.md"):
        page.write_text(block.sub(lambda m: m[1] + text + m[2], page.read_text("utf-8")), "utf-8")


def race(task, peer, theirs, ours):
    """A row that compares two times."""
    times = {"Peer": peer, "Theirs": duration(theirs), "Ours": duration(ours)}
    return (
        {"Task": task}
        | times
        | {"Ratio": f"{theirs / ours:,.0f}×" if theirs > 10 * ours else f"{theirs / ours:.1f}×"}
    )
