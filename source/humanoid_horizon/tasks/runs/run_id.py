"""The suffix that makes a run directory's name unique. Isaac Lab's timestamp has a resolution of one second."""

import hashlib
import os
import secrets


def create_run_id() -> str:
    """Return six hexadecimal digits: random, or under torchrun derived from the address that all ranks share."""
    if int(os.environ.get("WORLD_SIZE", 1)) == 1:
        return secrets.token_hex(3)
    rendezvous = [os.environ.get(name, "") for name in ("MASTER_ADDR", "MASTER_PORT", "TORCHELASTIC_RUN_ID")]
    return hashlib.sha256(" ".join(rendezvous).encode()).hexdigest()[:6]


PROCESS_RUN_ID = create_run_id()
"""The default of ``agent.run_name``, which Isaac Lab appends to the timestamp."""
