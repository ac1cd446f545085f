"""The listening socket and the Uvicorn server. Importing this module does not load the app."""

import errno
import socket
import threading
import webbrowser

import uvicorn
from starlette.applications import Starlette

from ganeum.i18n import _
from ganeum.options.commands import PORT
from ganeum.runtime.errors import UserError

LOOPBACK_HOST = "127.0.0.1"


def open_listener(port: int, host: str = LOOPBACK_HOST) -> socket.socket:
    """Bind `port`. Call it before loading the app, so that a browser's first request is queued."""
    # On Windows, a second server could otherwise bind 127.0.0.1 beside 0.0.0.0 and take its
    # requests. Elsewhere, SO_REUSEADDR only lets a restarted server bind during TIME_WAIT.
    address_option = getattr(socket, "SO_EXCLUSIVEADDRUSE", socket.SO_REUSEADDR)
    listener = socket.socket()
    try:
        listener.setsockopt(socket.SOL_SOCKET, address_option, 1)
        listener.bind((host, port))
        listener.listen(1024)
    except OSError as error:
        listener.close()
        if error.errno == errno.EADDRINUSE:
            message = _(
                "Port {port} is in use, perhaps by another ganeum process. Stop that process, or "
                "choose another port with {option}."
            )
        else:
            message = _("Could not listen on port {port}: {reason}. Choose another with {option}.")
        raise UserError(message.format(port=port, reason=error.strerror, option=PORT)) from error
    # Connections inherit this. Without it, Nagle's algorithm can delay each small event by 40 ms.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def open_browser(url: str) -> None:
    threading.Thread(target=webbrowser.open, args=[url], daemon=True).start()


class AppServer(uvicorn.Server):
    """`AppServer(app).run([listener])` serves until Ctrl-C."""

    def __init__(self, app: Starlette) -> None:
        config = uvicorn.Config(
            app, log_level="warning", proxy_headers=False, ws="none", timeout_graceful_shutdown=2
        )
        super().__init__(config)
        self.app = app

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        self.app.state.job_runner.close()  # Uvicorn would wait for the open event streams.
        await super().shutdown(sockets)
