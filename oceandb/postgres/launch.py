"""Starts PostgreSQL's programs, which refuse to run as root."""

import os
import pwd
import subprocess
import sys
from pathlib import Path
from typing import IO


def _stand_in() -> pwd.struct_passwd | None:
    return pwd.getpwnam("nobody") if os.geteuid() == 0 else None


def give_to_postgres(path: Path) -> None:
    if user := _stand_in():
        os.chown(path, user.pw_uid, user.pw_gid)


def launch(
    program: Path,
    arguments: list[str],
    data: Path,
    log: IO[bytes],
    lock: IO[bytes],
    stdin: int = subprocess.DEVNULL,
) -> subprocess.Popen[bytes]:
    """Run `program` on a data folder. It and its children hold `lock` for as long as they live."""
    user = _stand_in()
    # The process enters the folder while it is still root. Naming the folder through /proc then
    # spares it the folders above, which may be closed to it.
    data_name = "/proc/self/cwd" if user and sys.platform == "linux" else str(data)
    return subprocess.Popen(
        [program, *arguments],
        cwd=data,
        env={"PGDATA": data_name, "PATH": os.defpath, "LC_ALL": "C", "TZ": "UTC"},
        stdin=stdin,
        stdout=log,
        stderr=log,
        pass_fds=[lock.fileno()],
        # Out of reach of the terminal's Ctrl-C, so that the server can finish its requests first.
        start_new_session=True,
        user=user and user.pw_uid,
        group=user and user.pw_gid,
        extra_groups=[] if user else None,
    )
