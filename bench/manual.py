"""Figures as Markdown, and their places in the manual."""

import os
import platform
import re
from collections.abc import Iterable, Sequence
from pathlib import Path

DOCS = Path(__file__).parents[1] / "docs"


def publish(page: str, section: str, markdown: str) -> None:
    """Replaces what stands between that section's two markers."""
    marked, path = rf"(<!-- {section} -->\n).*?(<!-- /{section} -->)", DOCS / page
    text = re.sub(marked, lambda m: f"{m[1]}{markdown}\n{m[2]}", path.read_text(), flags=re.DOTALL)
    path.write_text(text)


def table(head: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    rule = ["---", *["---:"] * (len(head) - 1)]
    return "\n".join(f"| {' | '.join(row)} |" for row in [head, rule, *rows])


def figure(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:.1f}" if value >= 10 else f"{value:.2f}"


def machine() -> str:
    cpu_info = Path("/proc/cpuinfo")
    model = cpu_info.exists() and re.search(r"model name\s*: (.*)", cpu_info.read_text())
    gigabytes = os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES") / 2**30
    return (
        f"{os.cpu_count()} cores ({model[1] if model else platform.machine()}) with "
        f"{gigabytes:.0f} GB of memory, {platform.system()} and Python {platform.python_version()}"
    )
