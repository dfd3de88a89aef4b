"""The socket that HTTP is served on."""

import errno
import socket

from indexer.base.errors import InputError

DEFAULT_PORT = 8750

_LOOPBACK_OF = {"0.0.0.0": "127.0.0.1", "::": "::1"}


def listen(host: str, port: int | None) -> socket.socket:
    """Without a `port`, the default one, or any free one if that is busy."""
    wanted = DEFAULT_PORT if port is None else port
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        listener = socket.create_server((host, wanted), family=family, backlog=2048)
    except (OSError, TypeError) as error:
        if getattr(error, "errno", None) != errno.EADDRINUSE:
            raise InputError(
                f"HTTP cannot listen on {host}, port {wanted}: {error}. Check --host and --port."
            ) from None
        if port is None:
            return listen(host, 0)
        raise InputError(f"Port {port} is in use. Stop what listens there, or give another --port.") from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # connections inherit it
    return listener


def own_address(listener: socket.socket) -> tuple[str, int]:
    """Where this machine reaches it."""
    host, port = listener.getsockname()[:2]
    return _LOOPBACK_OF.get(host, host), port


def url(listener: socket.socket) -> str:
    host, port = own_address(listener)
    return f"http://[{host}]:{port}/" if ":" in host else f"http://{host}:{port}/"
