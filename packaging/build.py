"""Freezes MemSim, tests the frozen programs, and packs them for this system. `python run.py build` runs this."""

import argparse
import json
import os
import subprocess
import sys
from pathlib import Path

import linux
import macos
import windows
from product import PACKAGING, ROOT, VERSION, Folders, run

SYSTEMS = {"linux": linux, "win32": windows, "darwin": macos}
MEGABYTE = 10**6


def main() -> None:
    parser = argparse.ArgumentParser(prog="python run.py build", description="Build MemSim's installer.")
    parser.add_argument("step", nargs="?", choices=("bundle", "installer"), help="do only this step")
    parser.add_argument("--system", choices=SYSTEMS, default=sys.platform, help="whose bundle the installer step packs")
    options = parser.parse_args()
    system = SYSTEMS[options.system]
    folders = Folders(Path(os.environ.get("MEMSIM_BUILD", ROOT / "build")).resolve(), ROOT / "dist")
    if options.step != "installer":
        freeze(folders)
        try_programs(system.finish_bundle(folders), folders.work / "self-test.txt")
    if options.step != "bundle":
        folders.output.mkdir(exist_ok=True)
        for installer in system.pack(folders):
            size_mb = installer.stat().st_size / MEGABYTE
            print(f"{installer}: {size_mb:.1f} MB")
            if size_mb > system.MOST_MB:
                sys.exit(f"That is over the limit of {system.MOST_MB} MB. See pruning.py.")


def freeze(folders: Folders) -> None:
    print(f"Freezing {folders.bundle} ...", flush=True)
    places = (f"--distpath={folders.bundle.parent}", f"--workpath={folders.work / 'pyinstaller'}")
    # Not from the checkout's root, whose memsim_qt would be taken in place of the installed one.
    command = (sys.executable, "-P", "-m", "PyInstaller", "--noconfirm", "--clean", "--log-level=ERROR")
    run(*command, *places, PACKAGING / "memsim.spec")


def try_programs(folder: Path, report: Path) -> None:
    report.unlink(missing_ok=True)
    has_screen = sys.platform != "linux" or "DISPLAY" in os.environ or "WAYLAND_DISPLAY" in os.environ
    environment = os.environ | ({} if has_screen else {"QT_QPA_PLATFORM": "offscreen"})
    command = (folder / "memsim-qt", "--self-test", report)
    status = subprocess.call(command, env=environment, stdout=subprocess.DEVNULL, timeout=600)
    print(report.read_text(encoding="utf-8") if report.exists() else "The self-test wrote no report.", flush=True)
    if status or not report.exists():
        sys.exit("The frozen memsim-qt failed its self-test.")
    answer = json.loads(run(folder / "memsim", "estimate", PACKAGING / "sample.memsim", "--json"))
    if run(folder / "memsim", "--version").split() != ["memsim", VERSION] or not answer["loads"]:
        sys.exit("The frozen memsim gave a wrong answer.")


if __name__ == "__main__":
    try:
        main()
    except subprocess.CalledProcessError as error:
        sys.exit(f"{error.output}{error.cmd[0]} failed with status {error.returncode}.")
    except FileNotFoundError as error:
        sys.exit(f"{error}. docs/installing.md lists what a build needs.")
