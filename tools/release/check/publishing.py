"""Tries the release tag and a change of import path, each in a copy of the repository."""

import json
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

from tools.release.check.binaries import released_module
from tools.release.check.commands import HERE, SCRATCH, Machine, expect, report
from tools.release.check.user import go_environment
from tools.release.checkout import ROOT, git, import_path, source_files, version
from tools.release.tag import make_tag


class _ImportPage(BaseHTTPRequestHandler):
    """Tells Go that the repository is at the import path, as the path's own host would."""

    def do_GET(self) -> None:
        self.send_response(200)
        self.end_headers()
        path = import_path()
        self.wfile.write(f'<meta name="go-import" content="{path} git https://{path}">'.encode())

    def log_message(self, format: str, *args: object) -> None:
        pass


@contextmanager
def _served_at_the_import_path(repository: Path) -> Iterator[dict[str, str]]:
    """Gives settings under which neither Go nor git reaches beyond this machine."""
    with HTTPServer(("127.0.0.1", 0), _ImportPage) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        address = f"http://127.0.0.1:{server.server_port}"
        yield {
            "PATH": HERE.environment["PATH"],
            "HTTP_PROXY": address,
            "HTTPS_PROXY": address,
            "GOINSECURE": import_path(),
            "GONOPROXY": import_path(),
            "GOMODCACHE": str(SCRATCH / "modules-from-git"),
            "GIT_ALLOW_PROTOCOL": "file",
            "GIT_CONFIG_COUNT": "1",
            "GIT_CONFIG_KEY_0": f"url.{repository.as_uri()}.insteadOf",
            "GIT_CONFIG_VALUE_0": f"https://{import_path()}",
        }
        server.shutdown()


def _new_repository(name: str) -> Path:
    repository = SCRATCH / name
    for path, contents in source_files(ROOT).items():
        (repository / path).parent.mkdir(parents=True, exist_ok=True)
        (repository / path).write_bytes(contents)
        (repository / path).chmod((ROOT / path).stat().st_mode)
    for command in (
        "init --quiet --initial-branch=main",
        "config user.name check",
        "config user.email check@localhost",
        "add --all",
        "commit --quiet --message=Start",
    ):
        git(*command.split(), repository=repository)
    return repository


def _checksum_after_go_get(name: str, settings: dict[str, str]) -> str:
    machine = Machine((), {"PATH": HERE.environment["PATH"], **go_environment(), **settings})
    folder = SCRATCH / name
    folder.mkdir()
    machine.run("go", "mod", "init", "user", folder=folder)
    machine.run("go", "get", import_path(), folder=folder)
    module = json.loads(machine.run("go", "list", "-m", "-json", import_path(), folder=folder))
    expect(module["Version"] == version(), f"go get chose {module['Version']}")
    return str(module["Sum"])


def check_tag() -> None:
    repository = _new_repository("tagged")
    main = git("rev-parse", "main", repository=repository)
    make_tag(repository, released_module())
    commits = git("rev-parse", "main", f"{version()}^", repository=repository).split()
    expect(commits == [main, main], "the tag moved main, or is not a child of it")
    expect(not git("status", "--porcelain", repository=repository), "the tag changed the work tree")

    with _served_at_the_import_path(repository) as settings:
        from_tag = _checksum_after_go_get("user-of-the-tag", settings)
    from_folder = _checksum_after_go_get("user-of-the-folder", {})
    expect(from_tag == from_folder, f"the tag gives {from_tag}, and the folder {from_folder}")
    report(f"go get gives the same module from the tag as from the folder: {from_tag}")


def check_import_path() -> None:
    repository = _new_repository("renamed")
    new = "wick.invalid/Owner/wick"
    HERE.run("make", "import-path", f"TO={new}", folder=repository)
    files = source_files(repository)
    left = [name for name, contents in files.items() if import_path().encode() in contents]
    expect(not left, f"the old import path is still in {left}")
    HERE.run("python3", "-m", "tools.opgen", "--check", folder=repository)
    # Vetting for another system needs neither purego nor a C compiler.
    vet = ("go", "vet", "./...")
    HERE.run(*vet, folder=repository / "go", GOOS="windows", GOPROXY="off", GOTOOLCHAIN="local")
    report(
        "under another import path, the module passes go vet and its generated files are current"
    )
