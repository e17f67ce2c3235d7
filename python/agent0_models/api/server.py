"""Runs the app on a socket that is already bound."""

import socket
import threading

import uvicorn
from fastapi import FastAPI

from agent0_models.startup_error import StartupError

# Longer than clients keep an idle connection, so that the server never closes one that is about to be reused.
KEEP_ALIVE_SECONDS = 3600


def serve_in_background(app: FastAPI, listener: socket.socket) -> None:
    """Returns once requests are answered."""
    # Without this, a reply's body waits about 40 ms for the client to acknowledge its headers.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    config = uvicorn.Config(
        app,
        loop="uvloop",
        http="httptools",
        proxy_headers=False,
        log_config=None,
        access_log=False,
        timeout_keep_alive=KEEP_ALIVE_SECONDS,
    )
    server = uvicorn.Server(config)
    # Off the main thread Uvicorn sets no signal handlers, which would wait for the replies in progress.
    thread = threading.Thread(target=server.run, args=([listener],), name="http", daemon=True)
    thread.start()
    while not server.started:
        thread.join(timeout=0.01)
        if not thread.is_alive():
            raise StartupError("The HTTP server did not start; see the service's log.")
