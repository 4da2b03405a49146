"""Ctrl-C that ends the command promptly and quietly, whatever it is doing."""

import contextlib
import os
import signal
import socket
import sys
import threading
import time
from collections.abc import Iterator

INTERRUPTED = 130  # the exit code that shells use
_GRACE_SECONDS = 1.5


class _Interrupt(KeyboardInterrupt):
    """Once a plain KeyboardInterrupt has left an `exec`, such as the one that builds a dataclass,
    `python -m` ignores our exit code and ends by the signal. A subclass does not cause that.
    """


def _force_exit_after_interrupt(signals: socket.socket) -> None:
    with signals:
        while number := signals.recv(1):
            if number[0] == signal.SIGINT:
                time.sleep(_GRACE_SECONDS)
                if os.isatty(2):
                    with contextlib.suppress(OSError):
                        os.write(2, b"\x1b[?25h\n")  # a progress bar hides the cursor
                os._exit(INTERRUPTED)


@contextlib.contextmanager
def prompt_interrupts() -> Iterator[None]:
    """KeyboardInterrupt alone will not do. A compiler delays it, an agent may catch it, and
    libraries turn it into other errors. So if the command has not tidied up and gone after a
    moment, a thread ends it. That is safe, since every run is made to survive being killed.
    """
    usual = signal.getsignal(signal.SIGINT)
    if usual is not signal.default_int_handler or threading.current_thread().name != "MainThread":
        yield
        return
    interrupted = False

    def interrupt(*_: object) -> None:
        nonlocal interrupted
        interrupted = True
        signal.signal(signal.SIGINT, signal.SIG_IGN)  # a second would break off the tidying
        sys.unraisablehook, threading.excepthook = lambda _: None, lambda _: None
        raise _Interrupt

    reader, writer = socket.socketpair()
    writer.setblocking(False)
    threading.Thread(target=_force_exit_after_interrupt, args=(reader,), daemon=True).start()
    earlier = signal.set_wakeup_fd(writer.fileno())  # written to even during a long call into C
    try:
        signal.signal(signal.SIGINT, interrupt)
        yield
    except BaseException as error:
        if interrupted and not isinstance(error, SystemExit):
            sys.exit(INTERRUPTED)
        raise
    finally:
        if not interrupted:
            signal.signal(signal.SIGINT, usual)
        signal.set_wakeup_fd(earlier)
        writer.close()
