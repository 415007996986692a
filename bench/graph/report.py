"""The results as Markdown tables and as a chart."""

import math
import statistics
from typing import Any

from bench.graph.bare_sql import TEXTBOOK_SECONDS
from bench.graph.generate import LINKS_PER_NODE
from bench.graph.workloads import PATH
from bench.manual import DOCS, figure, machine, table

CHART = DOCS / "performance.svg"
_CONTESTANTS = {
    "oceandb": ("OceanDB", "#0b6fb8"),
    "postgraphile": ("PostGraphile", "#e08a1e"),
    "stock": ("Stock executor", "#8a8f98"),
    "sql": ("Bare SQL", "#b9d7ee"),
}
_NAMES = [name for name, _ in _CONTESTANTS.values()]


def peers(results: dict[str, Any]) -> str:
    path = next(read for read in results["reads"] if read["name"] == PATH.name)
    textbook, megabytes = results["textbook"], results["megabytes"]
    unseen = [
        [name, *(figure(timings[each]["median_ms"]) for each in ("oceandb", "stock"))]
        for name, timings in results["unseen"].items()
    ]
    return "\n\n".join(
        [
            f"{_size(results['nodes'])}, on {machine()}. "
            f"The two-hop answer holds {results['two_hop_nodes']:.0f} nodes on average.",
            "Requests per second, 8 connections:",
            _comparison(results, 8, "per_second"),
            "Median latency in ms, 1 connection:",
            _comparison(results, 1, "median_ms"),
            "Median latency in ms of a document never seen before:",
            table(["Workload", "OceanDB", "Stock executor"], unseen),
            f"A textbook recursive CTE takes a median of {textbook['median_ms']:.0f} ms to find a "
            f"path, {textbook['median_ms'] / path['timings'][1]['oceandb']['median_ms']:.0f} times "
            f"as long as `path` over HTTP. It was stopped at {TEXTBOOK_SECONDS} s on "
            f"{textbook['stopped']} of {textbook['pairs']} pairs, which count as that long.",
            f"After all this, OceanDB's server process holds {megabytes['oceandb']:.0f} MB and "
            f"PostGraphile's {megabytes['postgraphile']:.0f} MB.",
        ]
    )


def growth(results: dict[str, Any]) -> str:
    rows = []
    for read in results["reads"]:
        rows.append(row := [_label(read)])
        for cases in (("usual", "tenfold"), ("alone", "beside")):
            before, after = (read["timings"][case]["median_ms"] for case in cases)
            row += [figure(before), figure(after), f"**{after / before:.2f}×**"]
    sizes = [f"{results['nodes'] * times:,} nodes" for times in (1, 10)]
    head = ["Workload", *sizes, "Growth", "Small workspace alone", "Beside the large", "Growth"]
    return f"Median latency in ms, 1 connection:\n\n{table(head, rows)}"


def chart(results: dict[str, Any]) -> str:
    """Bars of throughput. Each workload has its own scale, set by its longest bar."""
    left, width, bar, gap = 190, 480, 14, 16
    parts = [_text(12, 24, "Requests per second, 8 connections", 'font-weight="bold"')]
    for place, (name, colour) in enumerate(_CONTESTANTS.values()):
        x = left + 130 * place
        parts += [_box(x, 38, 12, 12, colour), _text(x + 17, 49, name)]
    y = 68
    for read in results["reads"]:
        rates = {name: timing["per_second"] for name, timing in read["timings"][8].items()}
        parts.append(_text(12, y + 2 * bar + 4, _label(read)))
        for name, (_, colour) in _CONTESTANTS.items():
            length = width * rates[name] / max(rates.values())
            parts.append(_box(left, y, length, bar - 2, colour))
            parts.append(_text(left + length + 5, y + bar - 4, figure(rates[name])))
            y += bar
        y += gap
    size = f'viewBox="0 0 740 {y}" font-family="sans-serif" font-size="12" fill="#1c2430"'
    lines = [f'<svg xmlns="http://www.w3.org/2000/svg" {size}>', _box(0, 0, 740, y, "#fff"), *parts]
    return "\n".join([*lines, "</svg>\n"])


def _comparison(results: dict[str, Any], connections: int, measure: str) -> str:
    def leads(timings: dict[str, Any]) -> list[float]:
        ours = timings["oceandb"][measure]
        ratios = [ours / timings[peer][measure] for peer in ("postgraphile", "stock")]
        return ratios if measure == "per_second" else [1 / ratio for ratio in ratios]

    def row(workload: dict[str, Any]) -> list[str]:
        timings = workload["timings"][connections]
        figures = [figure(timings[n][measure]) if n in timings else "" for n in _CONTESTANTS]
        return [_label(workload), *figures, *(f"**{lead:.2f}×**" for lead in leads(timings))]

    # Workloads that share a number count as one.
    reads = results["reads"]
    numbers = [read["number"] for read in reads]
    weights = [1 / numbers.count(number) for number in numbers]
    means = [
        math.exp(statistics.fmean(map(math.log, column), weights))
        for column in zip(*(leads(read["timings"][connections]) for read in reads), strict=True)
    ]
    mean = ["Geometric mean of 1 to 5", *[""] * len(_NAMES), *(f"**{m:.2f}×**" for m in means)]
    head = ["Workload", *_NAMES, "Lead over PostGraphile", "Lead over stock"]
    return table(head, [*map(row, reads), mean, *map(row, results["writes"])])


def _label(workload: dict[str, Any]) -> str:
    return f"{workload['number']}. {workload['name']}"


def _size(nodes: int) -> str:
    return f"{nodes:,} nodes and {nodes * LINKS_PER_NODE:,} links"


def _text(x: float, y: float, words: str, style: str = "") -> str:
    return f'<text x="{x:.0f}" y="{y}" {style}>{words}</text>'


def _box(x: float, y: float, width: float, height: float, colour: str) -> str:
    return f'<rect x="{x}" y="{y}" width="{width:.0f}" height="{height}" fill="{colour}"/>'
