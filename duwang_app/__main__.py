"""The entry point of the `duwang` command."""

from duwang_app.interrupts import prompt_interrupts


def main() -> None:
    with prompt_interrupts():
        from duwang_app import cli  # it takes a second or two, in which Ctrl-C must work too

        cli.main()


if __name__ == "__main__":
    main()
