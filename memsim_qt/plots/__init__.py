"""How the speed scales. Only `canvas`, `curve`, `marker` and `timeline` import pyqtgraph, and they load late."""
