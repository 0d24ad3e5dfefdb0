"""The release tag. Its commit is a child of HEAD that is on no branch, and its tree is the module.

So the module is at the root of the repository, where `go get` looks for it, and no branch ever
holds a binary. The work tree and the index take no part.
"""

import sys
from pathlib import Path

from tools.release.checkout import Files, git, import_path, version


def check_taggable(repository: Path) -> None:
    if git("status", "--porcelain", repository=repository):
        sys.exit("The work tree has changes that the tag's parent would lack. Commit them first")
    if git("tag", "--list", version(), repository=repository):
        sys.exit(
            f"The tag {version()} exists. Raise the version in include/wick/version.h. "
            f"If the tag was never published, `git tag -d {version()}` will do"
        )
    major = version().split(".")[0]
    if major not in ("v0", "v1") and not import_path().endswith(f"/{major}"):
        sys.exit(f"Go takes {version()} only from an import path that ends in /{major}")


def _write_tree(repository: Path, files: Files) -> str:
    entries = []
    folders: dict[str, Files] = {}
    for path, contents in files.items():
        name, _, rest = path.partition("/")
        if rest:
            folders.setdefault(name, {})[rest] = contents
        else:
            blob = git("hash-object", "-w", "--stdin", repository=repository, given=contents)
            entries.append(f"100644 blob {blob}\t{name}")
    for name, inside in folders.items():
        entries.append(f"040000 tree {_write_tree(repository, inside)}\t{name}")
    return git("mktree", repository=repository, given="\n".join(entries).encode())


def make_tag(repository: Path, module: Files) -> None:
    message = f"Release {version()}\n\nThis is the Go module. The parent commit has its source."
    tree = _write_tree(repository, module)
    commit = git("commit-tree", tree, "-p", "HEAD", "-m", message, repository=repository)
    git("tag", "--annotate", "-m", message, version(), commit, repository=repository)
