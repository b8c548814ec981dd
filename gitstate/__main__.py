"""The `gitstate` program."""

import sys


def main() -> int:
    arguments = sys.argv[1:]
    # Hooks bypass the parser: its import is slow, and its exit code for a usage error would block the user's prompt.
    if arguments[:1] == ["hook"] and not {"-h", "--help"}.intersection(arguments):
        from gitstate import hooks

        return hooks.main(arguments[1:])
    from gitstate import cli

    return cli.main(arguments)


if __name__ == "__main__":
    sys.exit(main())
