"""The entry point of the `duwang` command."""

import os

from duwang_app.interrupts import prompt_interrupts


def main() -> None:
    # Idle threads would spin and starve other runs. Set now, as a user's module may load torch.
    os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    with prompt_interrupts():
        from duwang_app import cli  # it takes a second or two, in which Ctrl-C must work too

        cli.main()


if __name__ == "__main__":
    main()
