"""Python imports this as it starts. It must read in every version, Python 2 too."""

import os
import sys

if sys.hexversion >= 0x030700F0:
    if os.environ.get("CONVENE_TESTS"):
        import convene_probe

        convene_probe.install()

    # The system, or the project, may have a module of this name that this one hides.
    import importlib.machinery

    here = os.path.dirname(__file__)
    others = [folder for folder in sys.path if folder != here]
    hidden = importlib.machinery.PathFinder.find_spec("sitecustomize", others)
    if hidden and hidden.loader:
        import importlib.util

        sys.modules["sitecustomize"] = importlib.util.module_from_spec(hidden)
        hidden.loader.exec_module(sys.modules["sitecustomize"])
