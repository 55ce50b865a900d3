"""`memsim`, frozen."""

import sys

from memsim.cli import main
from startup import prepare

prepare()
sys.exit(main())
