"""The program of every process that dora starts: it builds that process's stages, and runs them."""

import gc
import os
import sys

from wolfrabbit.errors import BadInput
from wolfrabbit.runtime import use_one_thread


def main() -> None:
    gc.disable()  # until the stages are built: imports make no garbage, and collecting slows them
    use_one_thread()
    os.environ["RUST_LIB_BACKTRACE"] = "0"  # dora reports each timeout as an error, which must stay cheap
    from wolfrabbit.runtime.codec import keep_pandas_out
    from wolfrabbit.runtime.environment import own_process
    from wolfrabbit.runtime.executor import build_stages
    from wolfrabbit.runtime.live import LiveProcess
    from wolfrabbit.runtime.placement import members
    from wolfrabbit.runtime.setup import Setup

    try:
        setup = Setup.from_environment()
        graph = setup.graph
        process = LiveProcess(build_stages(graph, setup.game, setup.run, members(graph, own_process())))
    except BadInput as error:
        print(error, file=sys.stderr)
        sys.exit(2)
    keep_pandas_out()
    gc.freeze()  # a collection that went through all that has been imported would hold up a frame
    gc.enable()
    process.serve()


if __name__ == "__main__":
    main()
