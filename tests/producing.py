"""Helpers for tests of published flows and their runs."""

import json
import threading
import time
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer

from prepline.connectors.locks import FileLock

# At a low priority, a worker would starve on a machine that is busy with other tests.
PROMPT = '[runs]\npriority = "normal"\n'
ORDERS = "id,city,amount\n1,Cork,10.50\n2,Oslo,7.25\n3,Cork,4.00\n"
FLOW = """
name: Orders by city
variables:
  city: {type: text, default: Cork, label: City}
  orders: {type: file, default: orders.csv, label: Orders}
nodes:
  all: {type: source, path: "${orders}"}
  local: {type: filter, input: all, where: city = $city}
  result: {type: output, input: local, path: "out/${city}.csv"}
"""


def eventually(look, seconds=120):
    """What `look` gives, once that is true."""
    deadline = time.monotonic() + seconds
    while not (found := look()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.05)
    return found


@contextmanager
def held(target):
    """A run that writes this file waits, without having read anything."""
    lock = FileLock(target, target.name)
    try:
        yield
    finally:
        lock.release()


@contextmanager
def listening(*statuses):
    """A webhook's address on loopback, and what it is sent. It answers with these, then 200."""
    heard, answers = [], list(statuses)

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            heard.append(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
            self.send_response(answers.pop(0) if answers else 200)
            self.send_header("Location", "/elsewhere")
            self.end_headers()

        def do_GET(self):
            heard.append("followed a redirect")

        def log_message(self, *_):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.05], daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/hook-secret", heard
        server.shutdown()
