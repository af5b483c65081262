"""Run the whole comparison, and write its tables and chart into docs/performance.md.

report.py --python PEERS/bin/python [--scales 0.7 1.3 4] [--rounds 15]
"""

import argparse
import re
import sys
from collections.abc import Iterable, Sequence
from pathlib import Path

import machine
import models
from engines import ENGINES
from run import ROUNDS, Row, compare, leads
from worker import ROUND

DOCS = Path(__file__).parents[2] / "docs"
OURS = [engine for engine in ENGINES if engine.startswith("minitf")]
GROUPS = models.CLASSIC, models.MODERN
OTHER_SCALES = [0.7, 1.3, 4.0]
LARGEST_MODERN_SCALE = 2  # At 4, one step of gpt or resnet takes seconds.


def table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    """A Markdown table."""
    lines = [header, ["---"] + ["---:"] * (len(header) - 1), *rows]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def only(results: dict[str, Row], names: Iterable[str]) -> dict[str, Row]:
    """The results of some models."""
    return {name: results[name] for name in names}


def by_engine(results: dict[str, Row], cell: str, field: str, unit: float = 1) -> str:
    """One measurement, with a row for each engine and a column for each model."""
    rows = [
        [
            engine,
            *(
                cell.format(row[engine][field] * unit) if engine in row else ""
                for row in results.values()
            ),
        ]
        for engine in ENGINES
    ]
    return table(["", *results], rows)


def lead_table(by_scale: dict[float, dict[str, Row]]) -> str:
    """How many times faster than the best peer each minitf engine is."""
    rows = [
        [engine, f"{scale:g}", *(f"{leads(row).get(engine, 0):.2f}" for row in results.values())]
        for engine in OURS
        for scale, results in by_scale.items()
    ]
    return table(["", "scale", *by_scale[1.0]], rows)


def contenders(row: Row) -> list[str]:
    """The engines to time at other scales: ours, PyTorch, and any peer close to the fastest."""
    best = min(result["step"] for engine, result in row.items() if engine not in OURS)
    return [e for e, result in row.items() if e in (*OURS, "torch") or result["step"] < 2 * best]


def peak_table(results: dict[str, Row]) -> str:
    """The large models' steps as a share of what the machine can do."""
    peak, rows = machine.peak_gflops(), []
    for name in ["mlp", "cnn", "rnn", "gpt", "lstm", "resnet"]:
        flops, step = machine.product_flops(name), results[name]["minitf session"]["step"]
        rows.append(
            [
                name,
                f"{flops / 1e6:.1f}",
                f"{flops / peak / 1e3:.0f}",
                f"{flops / step / 1e9 / peak:.0%}",
            ]
        )
    return table(
        ["", "MFLOP in products", f"µs at the peak of {peak:.0f} GFLOP/s", "share of the peak"],
        rows,
    )


def draw_chart(results: dict[str, Row], path: Path) -> None:
    """A panel of bars for each model."""
    from matplotlib.figure import Figure

    figure = Figure(figsize=(14, 9), layout="constrained")
    for axes, (name, row) in zip(figure.subplots(4, 3, sharey=True).flat, results.items()):
        colours = ["#A84300" if engine in OURS else "#8FB4CC" for engine in row]
        bars = axes.barh(
            list(row), [result["step"] * 1e6 for result in row.values()], color=colours
        )
        axes.bar_label(bars, fmt="{:,.0f}", padding=2)
        axes.set(
            title=name, xscale="log", xlabel="µs for a training step", ylim=(len(row) - 0.4, -0.6)
        )
        low, high = axes.get_xlim()
        axes.set_xlim(low / 2, high * (high / low) ** 0.25)  # Room for the labels.
        axes.tick_params(which="minor", labelbottom=False)
    figure.savefig(path, dpi=100)


def main() -> None:
    """Measure, and replace what stands between the page's markers."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--python", required=True, help="an interpreter that has the peers")
    parser.add_argument("--scales", type=float, nargs="*", default=OTHER_SCALES, help="beside 1")
    parser.add_argument("--rounds", type=int, default=ROUNDS)
    options = parser.parse_args()
    pythons, count = [sys.executable, options.python], options.rounds
    results = {name: compare(name, pythons, count=count) for name in models.NAMES}
    by_scale = {1.0: results}
    for scale in options.scales:
        by_scale[scale] = {
            name: compare(name, pythons, scale, contenders(row), count)
            for name, row in results.items()
            if scale <= LARGEST_MODERN_SCALE or name in models.CLASSIC
        }
    numpy, gradient = machine.start_up_seconds()
    sections = {
        "rounds": f"The time is the median of {count} rounds of {ROUND} s.",
        "steps": "\n\n".join(by_engine(only(results, g), "{:,.1f}", "step", 1e6) for g in GROUPS),
        "leads": "\n\n".join(
            lead_table({s: only(rows, group) for s, rows in by_scale.items() if group[0] in rows})
            for group in GROUPS
        ),
        "losses": by_engine(results, "{:.4f}", "loss"),
        "first": by_engine(results, "{:,.0f}", "first", 1e3),
        "memory": by_engine(only(results, ["cnn", "gpt"]), "{:,.0f} MB", "megabytes"),
        "peak": peak_table(results),
        "start": (
            f"`import numpy` takes {numpy * 1e3:.0f} ms, and a first gradient"
            f" {gradient * 1e3:.0f} ms."
        ),
        "sharing": (
            "; ".join(
                f"{name}: {machine.slowdown_when_sharing(name):.1f} times as long"
                for name in ["mlp", "cnn"]
            )
            + "."
        ),
    }
    page = (DOCS / "performance.md").read_text()
    for name, text in sections.items():
        page = re.sub(f"(?s)(<!-- {name} -->).*?(<!-- end -->)", f"\\1\n{text}\n\\2", page)
    (DOCS / "performance.md").write_text(page)
    draw_chart(results, DOCS / "pictures" / "speed.png")
    print(sections["steps"], sections["leads"], sep="\n\n")


if __name__ == "__main__":
    main()
