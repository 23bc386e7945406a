"""The `csa` command, which `python -m csa` runs too."""

import signal
import sys

from csa import _native


def main() -> int:
    """Runs the command on the process's arguments, and returns its exit status."""
    # Python's handler would only set a flag that the command never looks at.
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
    return _native.main(["csa", *sys.argv[1:]])


if __name__ == "__main__":
    sys.exit(main())
