"""`svmsle label`."""

import os
import signal
import sys
import threading
import webbrowser
from argparse import Namespace
from contextlib import closing, suppress

from svmsle.cli.messages import say
from svmsle.labelling.server import Page, serving
from svmsle.labelling.storage.opening import REMEMBERED, open_store
from svmsle.model.recipe import Recipe
from svmsle.reports.safety import printable


def label(options: Namespace) -> None:
    given = {name: value for name in REMEMBERED if (value := getattr(options, name)) is not None}
    store, mirror = open_store(
        options.data, options.labels, given, options.classes or (), options.encoding, options.drop_changed
    )
    with closing(store):
        settings = store.history.settings
        recipe = Recipe(
            encoder=options.encoder, **{name: settings[name] for name in ("multi_label", "ordinal", "language")}
        )
        for note in mirror.notes:
            say("svmsle label", note)
        with serving(store, mirror, recipe, options.port) as page, suppress(KeyboardInterrupt):
            _announce(page, options)
            page.server.run()
    counts = store.history.counts
    print(printable(f"{options.labels} has labels for {counts.labelled:,} of {len(store.sheet.keys):,} documents."))


def _announce(page: Page, options: Namespace) -> None:
    if threading.current_thread() is threading.main_thread() and signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:
        signal.signal(signal.SIGHUP, signal.default_int_handler)  # So that closing the terminal writes LABELS.
    print(f"Open {page.address}")
    is_remote = "SSH_CONNECTION" in os.environ
    if is_remote:
        print(f"From your own machine, first run: ssh -N -L {page.port}:127.0.0.1:{page.port} THIS_HOST")
    print("Each answer is saved at once. Press Ctrl-C to stop.", flush=True)
    has_screen = sys.platform == "darwin" or "DISPLAY" in os.environ or "WAYLAND_DISPLAY" in os.environ
    if has_screen and sys.stdout.isatty() and not (is_remote or options.no_browser):
        threading.Thread(target=webbrowser.open, args=[page.address_for_one_use()], daemon=True).start()
