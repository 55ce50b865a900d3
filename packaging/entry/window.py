"""`memsim-qt`, frozen."""

import sys

from startup import prepare

prepare()

from memsim_qt.app import main  # noqa: E402 - the process for searches must not load Qt.

sys.exit(main())
