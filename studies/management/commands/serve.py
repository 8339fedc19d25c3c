from argparse import ArgumentParser
from typing import Any

from studies.management import base
from studies.management.base import Result, whole_number


class Command(base.Command):
    help = "Run the web server"
    uses_database = True

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--host", default="127.0.0.1", help="0.0.0.0 lets other computers in")
        parser.add_argument("--port", type=whole_number(0, 65535), default=8000)

    def run(self, **options: Any) -> Result:
        from studies.operating.serving.server import Server

        server = Server(options["host"], options["port"])
        return Result(f"Serving at {server.address}. Ctrl-C stops it.", {"address": server.address}, then=server.run)
