"""Messages between the harness and one of its helper processes."""

import pickle
import select
import socket
import sys
from typing import Any

_HEADER_BYTES = 8


class Channel:
    """Sends and receives whole Python values. `receive` raises EOFError once the other side is gone."""

    def __init__(self, connection: socket.socket) -> None:
        self.connection = connection
        self._poller = select.poll()
        self._poller.register(connection, select.POLLIN)

    @classmethod
    def to_harness(cls) -> "Channel":
        """The helper's end."""
        connection = socket.socket(fileno=int(sys.argv[1]))
        connection.set_inheritable(False)
        return cls(connection)

    def send(self, message: object) -> None:
        payload = pickle.dumps(message)
        self.connection.sendall(len(payload).to_bytes(_HEADER_BYTES) + payload)

    def has_message(self, timeout: float) -> bool:
        return bool(self._poller.poll(timeout * 1000))

    def receive(self) -> Any:
        return pickle.loads(self._read(int.from_bytes(self._read(_HEADER_BYTES))))

    def _read(self, size: int) -> bytes:
        data = b""
        while len(data) < size:
            try:
                part = self.connection.recv(size - len(data), socket.MSG_WAITALL)
            except ConnectionResetError:
                raise EOFError from None
            if not part:
                raise EOFError
            data += part
        return data
