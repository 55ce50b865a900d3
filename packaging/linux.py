"""A .deb and a portable archive."""

import os
import platform
import shutil
from datetime import date
from pathlib import Path
from string import Template

from product import APP_ID, EXTENSION, ICON, MIME_TYPE, NAME, PACKAGING, SUMMARY, VERSION, Folders, run

MOST_MB = 55
_PROGRAMS = ("memsim", "memsim-qt")


def finish_bundle(folders: Folders) -> Path:
    """Strips Python's own files. The wheels come stripped, and `strip` damages some of NumPy's."""
    inside = folders.bundle / "_internal"
    run("strip", "--strip-unneeded", *inside.glob("libpython*"), *inside.glob("**/lib-dynload/*.so"))
    return folders.bundle


def pack(folders: Folders) -> list[Path]:
    os.umask(0o022)
    run("chmod", "-R", "u=rwX,go=rX", folders.bundle)
    return [_deb(folders), _archive(folders)]


def write_desktop_files(share: Path) -> None:
    files = {
        "applications/memsim-qt.desktop": _filled("memsim.desktop"),  # Wayland looks for it by the program's name.
        f"metainfo/{APP_ID}.metainfo.xml": _filled("metainfo.xml"),
        "mime/packages/memsim.xml": _filled("mime.xml"),
        f"icons/hicolor/scalable/apps/{APP_ID}.svg": ICON.read_text(encoding="utf-8"),
    }
    for path, text in files.items():
        (share / path).parent.mkdir(parents=True, exist_ok=True)
        (share / path).write_text(text, encoding="utf-8")


def _filled(template: str, **more: object) -> str:
    text = (PACKAGING / "linux-files" / template).read_text(encoding="utf-8")
    facts = {"name": NAME, "summary": SUMMARY, "version": VERSION, "date": date.today(), "app_id": APP_ID}
    return Template(text).substitute(facts, extension=EXTENSION, mime_type=MIME_TYPE, **more)


def _deb(folders: Folders) -> Path:
    """It needs no scripts: the triggers of the desktop's own packages see the new files."""
    shutil.rmtree(stage := folders.work / "deb", ignore_errors=True)
    root = stage / "debian/memsim"
    shutil.copytree(folders.bundle, root / "usr/lib/memsim", symlinks=True)
    write_desktop_files(root / "usr/share")
    for folder in ("DEBIAN", "usr/bin", "usr/share/doc/memsim"):
        (root / folder).mkdir(parents=True)
    for program in _PROGRAMS:
        (root / "usr/bin" / program).symlink_to(f"../lib/memsim/{program}")
    (root / "usr/share/doc/memsim/licences").symlink_to("../../../lib/memsim/_internal/licences")
    files = [each for each in root.rglob("*") if each.is_file() and not each.is_symlink()]
    architecture = run("dpkg", "--print-architecture").strip()
    size_kib = sum(each.stat().st_size for each in files) // 1024
    control = _filled("control", architecture=architecture, size_kib=size_kib, depends=_dependencies(stage, files))
    (root / "DEBIAN/control").write_text(control, encoding="utf-8")
    deb = folders.output / f"memsim_{VERSION}_{architecture}.deb"
    run("dpkg-deb", "--root-owner-group", "-Zxz", "--build", root, deb)
    return deb


def _dependencies(stage: Path, files: list[Path]) -> str:
    """Read from the binaries themselves. It fails if one needs a library that was pruned."""
    (stage / "debian/control").write_text("Source: memsim\n\nPackage: memsim\nArchitecture: any\n", encoding="utf-8")
    # Debian would ask for its own release of these two. Qt's wheels were built against older ones.
    (stage / "debian/shlibs.local").write_text("libX11-xcb 1 libx11-xcb1\nlibzstd 1 libzstd1\n", encoding="utf-8")
    binaries = [each for each in files if ".so" in each.suffixes or each.name in _PROGRAMS]
    private = {f"-l{each.parent}" for each in binaries}
    # Each system library that we carry has a licence folder, named after its package.
    carried = {f"-x{each.parent.name}" for each in files if each.name == "copyright"}
    found = run("dpkg-shlibdeps", "-O", "--warnings=0", *private, *carried, *binaries, cwd=stage)
    return found.partition("=")[2].strip()


def _archive(folders: Folders) -> Path:
    archive = folders.output / f"{NAME}-{VERSION}-linux-{platform.machine()}.tar.xz"
    owner = ("--owner=0", "--group=0", "--numeric-owner")
    run(
        "tar",
        "--create",
        "--xz",
        "--sort=name",
        *owner,
        "--file",
        archive,
        NAME,
        cwd=folders.bundle.parent,
        XZ_OPT="-T0",
    )
    return archive
