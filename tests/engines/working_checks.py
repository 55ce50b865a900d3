"""What must hold of the working behind any placement."""

import re
from typing import get_args

from memsim.working import Part


def check_terms(placement):
    for device, memory in placement.layout.devices().items():
        for part in get_args(Part):
            terms, about = list(placement.terms(device, part)), (placement.settings, device, part)
            assert sum(term.value for term in terms) == getattr(memory, part), about
            for term in (term for term in terms if term.value):
                assert term.value > 0, (term, about)
                assert term.arithmetic and term.meaning.endswith("."), term
                assert not re.search(r"--\w", term.meaning), term  # Neither engine takes llama-server's flags.
