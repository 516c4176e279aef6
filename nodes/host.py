"""Runs the operator that the node's `args` names, as a dora node."""

import os
import shutil
import sys
from importlib.util import find_spec

if __name__ == "__main__":
    # With no environment active, dora may choose another Python, such as uv's.
    if not find_spec("wolfrabbit"):
        if not (command := shutil.which("wolfrabbit")):
            sys.exit(
                f"dora chose {sys.executable}, which lacks wolfrabbit. Activate wolfrabbit's environment."
            )
        os.execv(command, [command, "host", *sys.argv[1:]])
    from wolfrabbit.runtime.node import main

    main()
