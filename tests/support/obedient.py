"""A person at the terminal who does what the hints say. As a script, it takes the flags of `play`."""

import builtins
import re
import sys

from helpers import run


def by_hints(screen):
    """Ask for a hint, then type its first line."""
    *_, last_turn, _ = re.split(r"^(?:play \d\d.*?: |\w.*\? )", screen, flags=re.MULTILINE)
    return re.split(r" {2,}", last_turn)[1] if last_turn.startswith("hint") else "hint"


def _answer(prompt):
    print(prompt, end="")
    return by_hints(sys.stdout.getvalue())


if __name__ == "__main__":
    builtins.input = _answer
    done = run("play", *sys.argv[1:])
    print(done.out, done.err)
    sys.exit(done.code)
