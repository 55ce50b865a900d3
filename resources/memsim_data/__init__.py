"""Catalogues and calibration. The builders in `tools/` write them."""

import json
from pathlib import Path
from typing import Any

FOLDER = Path(__file__).parent


def read_json(name: str) -> Any:
    return json.loads((FOLDER / name).read_bytes())
