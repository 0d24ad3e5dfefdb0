"""Checks that the embedded library, which has libc++ inside, works with plug-ins built by GCC."""

import shutil
from pathlib import Path

from tools.release.check.commands import HERE, SCRATCH, expect, output_of, report
from tools.release.check.loading import expect_error
from tools.release.check.user import UserModule
from tools.release.checkout import ROOT


def _build_plugins() -> Path:
    output_of("make", "configure-mpi", "CMAKE_ARGS=-DWICK_MPI=ON")
    output_of("cmake", "--build", "--preset", "release", "--target", "wick_sim", "wick_mpi")
    return ROOT / "build/lib"


def _check_search(program: Path, plugins: Path) -> None:
    home = SCRATCH / "home-with-plugins"
    installed = home / ".local/lib"
    (installed / "pkgconfig").mkdir(parents=True)
    shutil.copy(plugins / "libwick_sim.so", installed)
    homeless = HERE.having({"HOME": ""})
    homeless.run(program, HOME=str(home))
    homeless.run(program, PKG_CONFIG_PATH=f"/absent:{installed}/pkgconfig")
    homeless.run(program, LD_LIBRARY_PATH=f"/absent:{installed}")
    expect_error(program, HERE, "is not in /absent:", HOME=str(home), WICK_PLUGIN_DIR="/absent")

    relative = homeless.having({"PKG_CONFIG_PATH": "pkgconfig:", "LD_LIBRARY_PATH": ":."})
    for folder in (installed, home):
        printed = relative.run(program, folder=folder, status=1)
        expect("name its folder in WICK_PLUGIN_DIR" in printed, f"in {folder}:\n{printed}")
    report("it finds a plug-in in the usual folders, and never in the working directory")


def check_plugins(user: UserModule) -> None:
    plugins = _build_plugins()
    shutil.copytree(ROOT / "tests/go/release/on_plugins", user.folder / "on_plugins")
    user.go("build", "-o", "on_plugins.exe", "./on_plugins")
    program = user.folder / "on_plugins.exe"

    machine = HERE.having({"WICK_PLUGIN_DIR": str(plugins)})
    printed = machine.run(program).strip()
    expect(printed.startswith("ranks: 1,"), f"alone, it printed:\n{printed}")
    report(f"it trains on the simulated GPU ({printed}), and gets the plug-in's errors")
    printed = machine.run("mpirun", "--allow-run-as-root", "--oversubscribe", "-n", "2", program)
    expect(printed.count("ranks: 2,") == 2, f"under mpirun, it printed:\n{printed}")
    report("it does the same on two ranks, through the MPI plug-in")
    _check_search(program, plugins)
