"""The `gitstate` program."""

import gc
import os
import sys


def main() -> int:
    gc.set_threshold(30_000)  # importing makes many objects and no garbage, and is most of a command's time
    arguments = sys.argv[1:]
    if sys.getfilesystemencoding() != "utf-8":
        # Folder names must be the UTF-8 that git's trees hold, whatever the locale.
        encoded = [argument.encode(errors="surrogateescape") for argument in arguments]
        os.execv(sys.executable, [os.fsencode(sys.executable), b"-Xutf8", b"-P", b"-m", b"gitstate", *encoded])
    # Hooks bypass the parser: its import is slow, and its exit code for a usage error would block the user's prompt.
    if arguments[:1] == ["hook"] and not {"-h", "--help"}.intersection(arguments):
        gc.disable()
        from gitstate import hooks

        code = hooks.main(arguments[1:])
        sys.stdout.flush()
        os._exit(code)  # all is written and closed, and tearing the modules down is a tenth of a hook's time
    from gitstate import cli

    return cli.main(arguments)


if __name__ == "__main__":
    sys.exit(main())
