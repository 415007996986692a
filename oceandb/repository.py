"""Names the repository that a folder belongs to, the same for all its clones and worktrees."""

import re
from pathlib import Path

_REMOTE = re.compile(r'^\s*\[remote "([^"]+)"\][^\[]*?^\s*url\s*=\s*"?([^\n"]+)', re.MULTILINE)
_URL = re.compile(r"(?:\w[\w+]*://(?:.*@)?([^/:]+)(?::\d*)?/|(?:[^/@]+@)?([^/:]{2,}):(?!//))(.+)")
# Claude Code makes its worktrees inside the main one, and removes them afterwards.
_AGENT_WORKTREE = re.compile(r"[/\\]\.claude[/\\]worktrees[/\\].*")


def repository_of(folder: str | None, remote: str | None = None) -> str | None:
    """The git remote as `host/owner/name`, else the main worktree's path, else the folder's."""
    if remote and (address := _address(remote)):
        return address
    if not folder:
        return None
    folder = _AGENT_WORKTREE.sub("", folder).rstrip("/\\") or folder
    try:
        git = _git_folder(Path(folder))
        if git is None:
            return folder
        remotes = dict(_REMOTE.findall((git / "config").read_text(errors="replace")))
    except OSError, ValueError:
        return folder
    url = remotes.get("origin") or next(iter(remotes.values()), "")
    return _address(url) or str(git.parent if git.name == ".git" else git)


def main_worktree(folder: Path) -> Path | None:
    """The checkout that holds the repository of this folder, which may be a linked worktree."""
    try:
        git = _git_folder(folder)
    except OSError, ValueError:
        return None
    return git and git.parent


def _address(url: str) -> str | None:
    """A remote without its scheme, login and port, which differ between clones."""
    found = _URL.fullmatch(url.strip())
    if not found:
        return None
    path = found[3].partition("?")[0].strip("/").removesuffix(".git")
    return f"{found[1] or found[2]}/{path}".lower()


def _git_folder(folder: Path) -> Path | None:
    """The folder that all worktrees of the repository share."""
    if not folder.is_absolute():
        return None
    for candidate in (folder, *folder.parents):
        # A home folder kept in git does not make one project of everything in it.
        if candidate == Path.home() != folder:
            break
        git = candidate / ".git"
        if git.is_file():
            git = candidate / git.read_text().removeprefix("gitdir:").strip()
            if (common := git / "commondir").is_file():
                git /= common.read_text().strip()
        if git.is_dir():
            return git.resolve()
    return None
