"""An .app in a .dmg, for the processor that builds it. PyInstaller signs the app: ad hoc, or with `IDENTITY`."""

import json
import os
import platform
import shutil
import sys
from pathlib import Path

from product import APP_ID, EXTENSION, MIME_TYPE, NAME, VERSION, Folders, run

MOST_MB = 70
IDENTITY = "MACOS_SIGNING_IDENTITY"
NOTARY_PROFILE = "MACOS_NOTARY_PROFILE"  # As given to `xcrun notarytool store-credentials`.

_SCENARIO = f"{APP_ID}.scenario"
INFO_PLIST = {
    "CFBundleExecutable": "memsim-qt",
    "CFBundleVersion": VERSION,
    "LSBackgroundOnly": False,
    "LSMinimumSystemVersion": "14.0",
    "LSApplicationCategoryType": "public.app-category.developer-tools",
    "NSHighResolutionCapable": True,
    "CFBundleDocumentTypes": [
        {
            "CFBundleTypeName": f"{NAME} scenario",
            "CFBundleTypeRole": "Editor",
            "LSHandlerRank": "Owner",
            "LSItemContentTypes": [_SCENARIO],
        }
    ],
    "UTExportedTypeDeclarations": [
        {
            "UTTypeIdentifier": _SCENARIO,
            "UTTypeDescription": f"{NAME} scenario",
            "UTTypeConformsTo": ["public.json"],
            "UTTypeIconFile": f"{NAME}.icns",
            "UTTypeTagSpecification": {"public.filename-extension": [EXTENSION], "public.mime-type": [MIME_TYPE]},
        }
    ],
}


def finish_bundle(folders: Folders) -> Path:
    app = folders.bundle.with_suffix(".app")
    run("codesign", "--verify", "--deep", "--strict", app)  # PyInstaller only warns if it can't sign.
    return app / "Contents/MacOS"


def pack(folders: Folders) -> list[Path]:
    shutil.rmtree(stage := folders.work / "dmg", ignore_errors=True)
    stage.mkdir()
    run("ditto", folders.bundle.with_suffix(".app"), stage / f"{NAME}.app")
    (stage / "Applications").symlink_to("/Applications")
    image = folders.output / f"{NAME}-{VERSION}-macos-{platform.machine()}.dmg"
    run("hdiutil", "create", "-ov", "-volname", NAME, "-srcfolder", stage, "-fs", "HFS+", "-format", "ULMO", image)
    if identity := os.environ.get(IDENTITY):
        run("codesign", "--sign", identity, "--timestamp", image)
        if profile := os.environ.get(NOTARY_PROFILE):
            _notarise(image, profile)
    return [image]


def _notarise(image: Path, profile: str) -> None:
    submit = ("xcrun", "notarytool", "submit", "--keychain-profile", profile, "--wait", "--output-format", "json")
    reply = json.loads(run(*submit, image))
    if reply["status"] != "Accepted":  # The tool's exit status doesn't tell.
        sys.exit(f"Apple refused it. To see why: xcrun notarytool log {reply['id']} --keychain-profile {profile}")
    run("xcrun", "stapler", "staple", image)
