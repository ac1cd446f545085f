"""Prompt, silent exit on SIGINT, SIGTERM and SIGHUP, without leaving partial files.

The handler raises KeyboardInterrupt, which cleans up as the stack unwinds. That is not sufficient:
a long native call delays it, the compiler's callbacks suppress it, and an import can convert it to
another exception. So a watchdog thread also receives the signal, and terminates the process after
a grace period.
"""

import os
import signal
import socket
import sys
import threading
import time
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import NoReturn

from ganeum.runtime.files import remove_partial_files

EXIT_INTERRUPTED = 128 + signal.SIGINT
# Windows has no SIGHUP.
EXIT_SIGNALS = [each for each in signal.Signals if each.name in ("SIGINT", "SIGTERM", "SIGHUP")]
GRACE_SECONDS = 0.5
SHOW_CURSOR = b"\x1b[?25h\n"  # The progress bar hides the cursor.
STDERR_DESCRIPTOR = 2


@contextmanager
def exit_on_signal() -> Iterator[None]:
    """Exit with code 128 + the signal number if one of `EXIT_SIGNALS` arrives within the block."""
    received_signals: list[int] = []

    def handle_signal(signal_number: int, frame: object) -> None:
        if signal_number not in (signal.SIGINT, signal.SIGTERM):
            _abort_process(signal_number)  # Uvicorn leaves SIGHUP to us, and would log a traceback.
        sys.unraisablehook = lambda _error: None
        threading.excepthook = lambda _error: None
        warnings.simplefilter("ignore")
        received_signals.append(signal_number)
        if len(received_signals) == 1:  # A second signal must not interrupt the cleanup.
            raise KeyboardInterrupt

    def run_watchdog() -> None:
        with wakeup_reader:
            while data := wakeup_reader.recv(1):
                signal_number = data[0]
                if signal.getsignal(signal_number) is handle_signal:  # Uvicorn installs its own.
                    time.sleep(GRACE_SECONDS)
                    _abort_process(signal_number)

    wakeup_reader, wakeup_writer = socket.socketpair()
    wakeup_writer.setblocking(False)
    threading.Thread(target=run_watchdog, daemon=True).start()
    previous_descriptor = signal.set_wakeup_fd(wakeup_writer.fileno())
    previous_handlers = {
        signal_number: signal.signal(signal_number, handle_signal)
        for signal_number in EXIT_SIGNALS
        # A script's background job inherits SIG_IGN for SIGINT, and nohup's for SIGHUP.
        if signal.getsignal(signal_number) != signal.SIG_IGN
    }
    try:
        yield
    finally:
        if received_signals:
            _terminate_process(received_signals[0])
        for signal_number, handler in previous_handlers.items():
            signal.signal(signal_number, handler)
        signal.set_wakeup_fd(previous_descriptor)
        wakeup_writer.close()


def _abort_process(signal_number: int) -> NoReturn:
    """Terminate without unwinding the stack, which would have restored the cursor."""
    if os.isatty(STDERR_DESCRIPTOR):
        with suppress(OSError):  # After SIGHUP, the terminal may be gone.
            os.write(STDERR_DESCRIPTOR, SHOW_CURSOR)
    _terminate_process(signal_number)


def _terminate_process(signal_number: int) -> NoReturn:
    remove_partial_files()
    os._exit(128 + signal_number)
