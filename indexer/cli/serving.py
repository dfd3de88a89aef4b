"""The commands that run until they are stopped."""

import gc
import logging
import os
import signal
import socket
import sys
import threading

import click

from indexer.base import limits, listening
from indexer.cli import options
from indexer.cli.terminal import say

supervised = click.option("--supervised", is_flag=True, hidden=True, help="Stop when standard input closes.")

address = options.together(
    click.option(
        "--host", default="127.0.0.1", show_default=True, help="Where HTTP listens. 0.0.0.0 lets other machines in."
    ),
    click.option(
        "--port",
        type=click.IntRange(0, 65535),
        metavar="P",
        help=f"The HTTP port. Default: {listening.DEFAULT_PORT}, or a free one if that is busy.",
    ),
)


def begin_long_run(label: str, is_supervised: bool = False) -> None:
    """Log to standard error and, under a supervisor, end when it does."""
    gc.set_threshold(2000)  # cycles must not linger in a process that stays
    logging.basicConfig(format=f"%(asctime)s {label}: %(message)s", datefmt="%H:%M:%S")
    for package in ("indexer", "workers"):
        logging.getLogger(package).setLevel(logging.WARNING if is_supervised else logging.INFO)
    if is_supervised:
        from workers.lifetime import end_with_parent

        end_with_parent()


@click.command()
@click.option("--workers", type=click.IntRange(0), default=2, show_default=True, help="Worker processes to start.")
@click.option(
    "--max-memory",
    type=click.IntRange(16),
    metavar="MB",
    help="Redis's memory limit. Default: a quarter of this machine's or container's.",
)
@address
@click.option("--demo", is_flag=True, help="Keep feeding generated sample streams, and show their patterns.")
@click.option(
    "--open/--no-open",
    "browse",
    default=None,
    help="Open the dashboard in a browser. Default: with --demo, at a desktop's terminal.",
)
@options.data
def serve(
    workers: int, max_memory: int | None, host: str, port: int | None, demo: bool, browse: bool | None, data: str | None
) -> None:
    """Run a private Redis, its workers, the HTTP API and the dashboard, in the foreground. Ctrl-C stops them."""
    from indexer.store.local import data_folder
    from indexer.web import sign_in
    from workers.supervisor import Supervisor

    begin_long_run("serve")
    stopping = threading.Event()
    for signal_number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        if signal_number != signal.SIGHUP or signal.getsignal(signal_number) != signal.SIG_IGN:
            signal.signal(signal_number, lambda *_: threading.Thread(target=stopping.set).start())
    supervisor, demo = Supervisor(data_folder(data), stopping), demo and workers > 0
    listener, token = listening.listen(host, port), sign_in.token(supervisor.folder)
    with listener, supervisor.running(workers, max_memory and max_memory * limits.MB, listener):
        if not stopping.is_set():
            page = listening.url(listener)
            if demo:
                from indexer.cli import tour

                tour.start(options.connected(supervisor.url, None), data, stopping)
                page += tour.PAGE
            say(sign_in.invitation(page, token, supervisor.folder))
            say(f"Ready, with {workers} workers and data in {supervisor.folder}. Ctrl-C stops the service.")
            if browse or (browse is None and demo and _at_a_desktop()):
                sign_in.open_in_browser(sign_in.link(page, token), supervisor.folder)
        supervisor.watch()


def _at_a_desktop() -> bool:
    has_screen = sys.platform == "darwin" or any(map(os.environ.get, ("DISPLAY", "WAYLAND_DISPLAY")))
    return sys.stderr.isatty() and has_screen


@click.command()
@options.service
@supervised
def worker(url: str | None, data: str | None, supervised: bool) -> None:
    """Run one more long-lived worker, on any machine that reaches the Redis."""
    from indexer.store.local import open_store
    from workers.worker import run_worker

    begin_long_run(f"worker {os.getpid()}", supervised)
    run_worker(open_store(url, data))


@click.command()
@address
@options.service
@click.option("--socket", "inherited", type=int, hidden=True, help="Serve on this open file descriptor.")
@supervised
def web(
    host: str, port: int | None, url: str | None, data: str | None, inherited: int | None, supervised: bool
) -> None:
    """Serve the HTTP API and the dashboard alone, against any Redis."""
    from indexer.store.local import data_folder, open_store
    from indexer.web import sign_in
    from indexer.web.server import run_server

    begin_long_run("web", supervised)
    store, token = open_store(url, data), sign_in.token(data_folder(data))
    listener = listening.listen(host, port) if inherited is None else socket.socket(fileno=inherited)
    if not supervised:
        say(sign_in.invitation(listening.url(listener), token, data_folder(data)))
        say(f"Ready, with Redis at {store.address}. Ctrl-C stops the web server.")
    run_server(store, token, listener)


COMMANDS = (serve, worker, web)
