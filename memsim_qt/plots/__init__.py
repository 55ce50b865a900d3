"""How the speed scales. `card`, `charts` and `key` are needed for the first frame, so they never import pyqtgraph."""
