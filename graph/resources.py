"""Finds the folders of data that ship with the package."""

from pathlib import Path
from typing import Literal


def data_folder(name: Literal["sql", "migrations"]) -> Path:
    """A wheel carries them under graph/data; a checkout has them at its top level."""
    package = Path(__file__).parent
    packaged = package / "data" / name
    return packaged if packaged.is_dir() else package.parent / name
