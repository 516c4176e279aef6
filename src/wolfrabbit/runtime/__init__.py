"""The graph, the stages in it, and the executor that runs them: on dora, or on a virtual clock."""

import gc
import os

RUN_VARIABLE = "WOLFRABBIT_RUN"
RECORD_VARIABLE = "WOLFRABBIT_RECORD"
IMAGES_VARIABLE = "WOLFRABBIT_RECORD_IMAGES"
SELDOM = 50_000  # new objects between collections of garbage


def use_one_thread() -> None:
    """Call before numpy is imported. No array here is large enough for a thread pool, which would only spin."""
    os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1", OPENCV_FOR_THREADS_NUM="1")
    os.environ.setdefault("ARROW_DEFAULT_MEMORY_POOL", "system")  # nor for Arrow's own pool, which takes 4 MB


def collect_seldom() -> None:
    """Messages come by the million and form no cycles, and collecting garbage took a seventh of the time."""
    gc.set_threshold(SELDOM)


def collect_earlier_rounds() -> None:
    """A round's stages do form cycles, and hold many megabytes. After `collect_seldom`, only this frees them."""
    if gc.get_threshold()[0] == SELDOM:
        gc.collect()
