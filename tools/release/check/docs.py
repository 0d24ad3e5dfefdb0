"""Follows the manual's steps that need a release: `go get` from the folder, and the Dockerfile."""

import json
import shlex
import shutil

from tools.release.check.commands import HERE, SCRATCH, expect, report
from tools.release.check.machines import bare_debian, go_with_oldest_glibc
from tools.release.check.user import UserModule, go_environment
from tools.release.checkout import ROOT
from tools.snippets import snippets


def check_getting_from_the_folder() -> None:
    [steps] = [snippet for snippet in snippets("sh", "go") if "GOPROXY=" in snippet]
    folder = SCRATCH / "reader"
    folder.mkdir()
    (folder / "main.go").write_text(snippets("go", "README")[0])
    script = f"go mod init reader\n{steps}go run ."
    settings = go_environment() | {"WICK_CHECKOUT": str(ROOT), "CGO_ENABLED": "0"}
    printed = HERE.having(settings).run("sh", "-ec", script, folder=folder)
    expect(printed.endswith("<nil>\n"), f"the README's program printed:\n{printed}")
    report("the README's program runs after the guide's steps")


def check_dockerfile() -> None:
    """Runs its commands in roots that have a subset of each image's files."""
    [dockerfile] = snippets("dockerfile", "go")
    steps = dict(line.split(" ", 1) for line in dockerfile.splitlines() if line)
    user = UserModule("docker", go_with_oldest_glibc())
    user.go("mod", "vendor")

    # The build stage, whose files go into the module's folder in place of the root.
    setting, go, *arguments, package = shlex.split(steps["RUN"])
    _, built, copy = steps["COPY"].split()
    expect((go, package) == ("go", "."), f"this check cannot follow RUN {steps['RUN']}")
    name, value = setting.split("=")
    arguments = [f".{word}" if word == built else word for word in arguments]
    user.go(*arguments, "./first_call", GOPROXY="off", **{name: value})

    image = bare_debian("/proc")
    shutil.copy(f"{user.folder}{built}", f"{SCRATCH}/roots/debian{copy}")
    image.run(*json.loads(steps["ENTRYPOINT"]))
    report("the Dockerfile's build, from a vendor folder, runs in a root that has only glibc")


def check_docs() -> None:
    check_getting_from_the_folder()
    check_dockerfile()
