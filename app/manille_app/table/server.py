"""Serving the table on 127.0.0.1."""

import errno
import gc
import socket
import sys
import threading
import webbrowser
from contextlib import closing

import uvicorn
from fastapi import FastAPI
from threadpoolctl import threadpool_limits

from manille_agents.spec import AgentSpec
from manille_app.table.app import make_app
from manille_app.table.catalog import Catalog
from manille_app.table.match import Match, Player
from manille_app.table.tables import Tables
from manille_app.table.workers import join_workers
from manille_env import Rules

_SECONDS_TO_STOP = 2.0


def serve(catalog: Catalog, port: int, seed: int | None, browser: bool) -> None:
    """Serve until Ctrl-C."""
    with listen(port) as listener:
        print("Setting the table.", file=sys.stderr)
        warm_up()
        gc.freeze()  # or each full collection walks all of numba, while a move waits
        address = f"http://127.0.0.1:{listener.getsockname()[1]}/"
        print(f"The table is at {address} (Ctrl-C closes it)", flush=True)
        if browser:  # in a thread, since a text browser does not return
            threading.Thread(target=webbrowser.open, args=[address], daemon=True).start()
        sys.setswitchinterval(0.0005)  # an agent that thinks in Python must let requests through
        try:
            with threadpool_limits(1), closing(Tables()) as tables:  # a table thinks on one core
                make_server(make_app(catalog, tables, seed)).run([listener])
        finally:
            join_workers(_SECONDS_TO_STOP)


def listen(port: int) -> socket.socket:
    try:
        listener = socket.create_server(("127.0.0.1", port))
    except OSError as error:
        fault = "is in use" if error.errno == errno.EADDRINUSE else f"cannot be used ({error})"
        raise OSError(f"port {port} {fault}: give another --port, or 0 for any free one") from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # else an answer waits 40 ms
    return listener


def make_server(app: FastAPI) -> uvicorn.Server:
    class Server(uvicorn.Server):
        async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
            app.state.stopping.set()  # uvicorn would wait for the searches, and then print errors
            await super().shutdown(sockets)

    config = uvicorn.Config(
        app, ws="none", lifespan="off", log_level="warning", timeout_graceful_shutdown=1
    )
    return Server(config)


def warm_up() -> None:
    """Load the compiled code that the event loop calls, so that no request waits for it."""
    match = Match(
        Rules.preset("macau"), [Player("basic", AgentSpec.parse("basic"))] * 4, None, seed=0
    )
    match.shuffle()
    match.deal(unseen=True)
    match.carry_out(match.computer_to_move().decide(match.game, explain=True))
