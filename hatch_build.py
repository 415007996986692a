"""Builds web/ into the package, and gives the wheel its SQL and migrations."""

import hashlib
import shutil
import subprocess
import tempfile
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

ASSETS = "oceandb/server/assets"
WEB_INPUTS = ["*.json", "*.js", ".npmrc", "public/**/*", "src/**/*"]


class BuildHook(BuildHookInterface):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        root = Path(self.root)
        build_web(root / "web", root / ASSETS)
        build_data["artifacts"].append(f"/{ASSETS}")
        # An editable install reads these from the checkout.
        if self.target_name == "wheel" and version != "editable":
            for folder in ("sql", "migrations"):
                build_data["force_include"][folder] = f"graph/data/{folder}"


def build_web(web: Path, assets: Path) -> None:
    inputs = {
        path.relative_to(web): path.read_bytes()
        for pattern in WEB_INPUTS
        for path in sorted(web.glob(pattern))
        if path.is_file()
    }
    digest = hashlib.sha256(repr(inputs).encode()).hexdigest()
    stamp = assets / "inputs.sha256"
    if stamp.exists() and stamp.read_text() == digest:
        return
    if not shutil.which("npm"):
        raise SystemExit("Building OceanDB's explorer needs Node.js 26, and npm on the PATH.")
    with tempfile.TemporaryDirectory() as scratch:
        for name, content in inputs.items():
            copy = Path(scratch, name)
            copy.parent.mkdir(parents=True, exist_ok=True)
            copy.write_bytes(content)
        for command in (["ci", "--omit=dev"], ["run", "build"]):
            subprocess.run(["npm", *command], cwd=scratch, check=True)
        shutil.rmtree(assets, ignore_errors=True)
        shutil.copytree(Path(scratch, "dist"), assets)
    stamp.write_text(digest)
