"""A relay in front of Redis that can lose replies: the command runs, and its sender never hears so."""

import socket
import threading
from contextlib import suppress
from pathlib import Path


class LossyProxy:
    def __init__(self, path: Path, redis_socket: Path) -> None:
        self.url = f"unix://{path}"
        self._replies_to_lose = 0
        self._redis_socket, self._listener = redis_socket, socket.socket(socket.AF_UNIX)
        self._listener.bind(str(path))
        self._listener.listen()
        threading.Thread(target=self._accept, daemon=True).start()

    def lose(self, replies: int) -> None:
        self._replies_to_lose += replies

    def _accept(self) -> None:
        while True:
            client, redis = self._listener.accept()[0], socket.socket(socket.AF_UNIX)
            scripted = threading.Event()
            with suppress(OSError):  # then the relays end at once
                redis.connect(str(self._redis_socket))
            for direction in ((client, redis, scripted, False), (redis, client, scripted, True)):
                threading.Thread(target=self._relay, args=direction, daemon=True).start()

    def _relay(self, source: socket.socket, target: socket.socket, scripted: threading.Event, replies: bool) -> None:
        """Only replies to scripts are lost, since those are the appends and the commits."""
        with suppress(OSError):
            while data := source.recv(1 << 16):
                if not replies and b"EVAL" in data[:32]:
                    scripted.set()
                elif replies and scripted.is_set():
                    scripted.clear()
                    if self._replies_to_lose > 0:
                        self._replies_to_lose -= 1
                        break
                target.sendall(data)
        with suppress(OSError):
            target.shutdown(socket.SHUT_RDWR)
        source.close()
