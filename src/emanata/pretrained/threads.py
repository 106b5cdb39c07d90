"""How many threads the model runtimes may use. None of them reads `OMP_NUM_THREADS` by itself."""

import os

MOST_USEFUL = 4  # our models are too small, or too bound by memory, to gain from more


def thread_count() -> int:
    wanted = os.environ.get("OMP_NUM_THREADS", "")
    return max(1, int(wanted)) if wanted.isdigit() else min(os.cpu_count() or 1, MOST_USEFUL)
