"""`python -m memsim_qt`."""

from memsim_qt.app import main

raise SystemExit(main())
