import json

import pytest

from memsim.errors import InputError
from memsim.sources.store import Shelf, write_json

SHELF = Shelf("things")


def test_any_text_is_a_name(memsim_home):
    names = ["Desk", "desk", "CON", "../up", "a/b\\c:*?", "", " ", "é" * 500, "\ud800", "a\nb"]
    for index, name in enumerate(names):
        SHELF.write(name, {"index": index})
    assert sorted(SHELF.names()) == sorted(names)
    assert [SHELF.read(name)["index"] for name in names] == list(range(len(names)))
    assert [path.name for path in memsim_home.iterdir()] == ["things"]
    assert SHELF.remove("desk") and not SHELF.remove("desk")
    assert SHELF.read("desk") is None and SHELF.read("Desk")


@pytest.mark.parametrize("damage", [b"", b'{"format": 1, "na', b"[]", b'{"format": 1}', b"\xff\x00\xfe"])
def test_a_damaged_file_is_set_aside(memsim_home, damage):
    SHELF.write("desk", {"a": 1})
    next(memsim_home.glob("things/*")).write_bytes(damage)
    SHELF.write("desk", {"a": 2})
    assert SHELF.read("desk") == {"a": 2}
    assert [path.read_bytes() for path in memsim_home.glob("things/*.damaged-*")] == [damage]


def test_a_newer_format_is_left_alone(memsim_home):
    SHELF.write("desk", {})
    path = next(memsim_home.glob("things/*"))
    path.write_text('{"format": 2}')
    assert SHELF.names() == []
    for action in (SHELF.read, SHELF.remove, lambda name: SHELF.write(name, {})):
        with pytest.raises(InputError, match="newer release"):
            action("desk")
    assert path.read_text() == '{"format": 2}'


def test_a_failed_write_leaves_the_old_file(tmp_path):
    write_json(tmp_path / "a.json", {"a": 1})
    with pytest.raises(TypeError):
        write_json(tmp_path / "a.json", {"a": object()})
    assert [json.loads(path.read_text()) for path in tmp_path.iterdir()] == [{"a": 1}]
    with pytest.raises(InputError, match="can't write"):
        write_json(tmp_path / "missing" / "a.json", {})
