"""Installs the newest Python that OceanDB supports, from conda-forge, in the given folder."""

import asyncio
import sys

import rattler


async def install(folder: str) -> None:
    records = await rattler.solve(
        ["conda-forge"],
        ["python 3.14.* *_cp314"],
        virtual_packages=rattler.VirtualPackage.detect(),
    )
    await rattler.install(records, folder, show_progress=False)


asyncio.run(install(sys.argv[1]))
