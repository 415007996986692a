"""Installs a version of Python from conda-forge, in the given folder."""

import asyncio
import sys

import rattler


async def install(version: str, folder: str) -> None:
    records = await rattler.solve(
        ["conda-forge"],
        [f"python {version}.*", f"python_abi {version}.* *_cp{version.replace('.', '')}"],
        virtual_packages=rattler.VirtualPackage.detect(),
    )
    await rattler.install(records, folder, show_progress=False)


asyncio.run(install(*sys.argv[1:]))
