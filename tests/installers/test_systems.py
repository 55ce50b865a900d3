import configparser
import json
import plistlib
import sys
from xml.etree import ElementTree

import pytest

import linux
import macos
from memsim import __version__
from product import APP_ID, Folders


def test_linux_desktop_files_agree_with_each_other(tmp_path):
    linux.write_desktop_files(tmp_path)
    metainfo = ElementTree.parse(tmp_path / f"metainfo/{APP_ID}.metainfo.xml")
    desktop = configparser.RawConfigParser()
    desktop.read(tmp_path / "applications" / metainfo.findtext("launchable"), encoding="utf-8")
    entry = desktop["Desktop Entry"]
    assert metainfo.findtext("launchable") == f"{entry['Exec'].split()[0]}.desktop"
    scenario = ElementTree.parse(tmp_path / "mime/packages/memsim.xml").find("{*}mime-type")
    assert entry["MimeType"] == f"{scenario.get('type')};"
    assert [each.get("pattern") for each in scenario.findall("{*}glob")] == ["*.memsim"]
    assert (tmp_path / f"icons/hicolor/scalable/apps/{entry['Icon']}.svg").is_file()
    assert metainfo.find("releases/release").get("version") == __version__


def test_the_macos_app_owns_scenarios_and_starts_the_window():
    info = plistlib.loads(plistlib.dumps(macos.INFO_PLIST))
    (document,), (declared,) = info["CFBundleDocumentTypes"], info["UTExportedTypeDeclarations"]
    assert document["LSItemContentTypes"] == [declared["UTTypeIdentifier"]]
    assert declared["UTTypeTagSpecification"]["public.filename-extension"] == ["memsim"]
    assert (info["CFBundleExecutable"], info["CFBundleVersion"]) == ("memsim-qt", __version__)


@pytest.fixture
def pack_for_macos(tmp_path, monkeypatch):
    """Gives the commands that would have been run."""
    if sys.platform == "win32":
        pytest.skip("a disk image holds a symbolic link, which Windows lets few users make")

    def pack(identity="", profile="", status="Accepted"):
        commands = []
        monkeypatch.setenv(macos.IDENTITY, identity)
        monkeypatch.setenv(macos.NOTARY_PROFILE, profile)
        reply = json.dumps({"status": status, "id": "7"})
        monkeypatch.setattr(macos, "run", lambda *words: commands.append(words[words[0] == "xcrun"]) or reply)
        macos.pack(Folders(tmp_path, tmp_path))
        return commands

    return pack


def test_a_disk_image_is_signed_and_notarised_as_far_as_credentials_are_given(pack_for_macos):
    assert pack_for_macos() == ["ditto", "hdiutil"]
    assert pack_for_macos("Developer ID")[2:] == ["codesign"]
    assert pack_for_macos("Developer ID", "memsim")[2:] == ["codesign", "notarytool", "stapler"]


def test_a_refused_notarisation_stops_the_build(pack_for_macos):
    with pytest.raises(SystemExit, match="notarytool log 7"):
        pack_for_macos("Developer ID", "memsim", status="Invalid")
