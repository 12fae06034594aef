"""`unshare -rn python isolated.py FD PORT COMMAND...`: runs a server that can reach nothing, nor be reached.

The one way in is the inherited listening socket FD, which is relayed to PORT in the new network namespace.
"""

import socket
import subprocess
import sys
import threading
from contextlib import suppress


def pump(source, sink):
    with suppress(OSError):
        while data := source.recv(65536):
            sink.sendall(data)
    with suppress(OSError):
        sink.shutdown(socket.SHUT_WR)


def relay(outside, port):
    with outside, suppress(ConnectionRefusedError), socket.create_connection(("127.0.0.1", port)) as inside:
        threading.Thread(target=pump, args=(outside, inside), daemon=True).start()
        pump(inside, outside)


def accept(listener, port):
    while True:
        threading.Thread(target=relay, args=(listener.accept()[0], port), daemon=True).start()


if __name__ == "__main__":
    descriptor, port, *command = sys.argv[1:]
    subprocess.run(["ip", "link", "set", "lo", "up"], check=True)
    threading.Thread(
        target=accept, args=(socket.socket(fileno=int(descriptor)), int(port)), daemon=True
    ).start()
    sys.exit(subprocess.call(command))
