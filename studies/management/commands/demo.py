import shutil
import threading
import webbrowser
from argparse import ArgumentParser
from typing import Any

from django.conf import settings

from studies.management import base
from studies.management.base import Result, whole_number


class Command(base.Command):
    help = "Set up a short example study and a researcher's login, serve them, and print the links"
    uses_database = True

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--port", type=whole_number(0, 65535), default=8000)
        parser.add_argument("--no-browser", action="store_true", help="do not open the study in a browser")

    def run(self, **options: Any) -> Result:
        from studies.fieldwork.links import link
        from studies.management.publishing import publish_and_wait
        from studies.models import Role
        from studies.operating.serving.server import Server
        from studies.protocols import templates
        from studies.protocols.history import audit
        from studies.services import accounts, members
        from studies.studyfile import load

        server, folder = Server("127.0.0.1", options["port"]), settings.STUDIES_FOLDER / "demo"
        if not folder.exists():
            templates.create("predict-action", folder)
            shutil.copytree(templates.EXAMPLES / "_demo", folder, copy_function=shutil.copyfile, dirs_exist_ok=True)
        study, _ = publish_and_wait(load(folder, settings.AGENTS_FOLDER), self.warn, amend=True)
        data = {"slug": study.slug, "link": link(study), "address": server.address, "file": str(folder / "study.yaml")}
        user, password = accounts.ensure("demo", audit.COMMAND_LINE)
        members.set_role(study, user, Role.OWNER)
        data |= {"console": accounts.console(), "user": user.username, "password": password}

        def serve() -> None:
            if not options["no_browser"]:
                threading.Thread(target=webbrowser.open, args=[data["link"]], daemon=True).start()
            server.run()

        lines = [
            f"Take part:   {data['link']}",
            f"Console:     {data['console']}",
            f"Log in as:   {user.username}, with the password {password} (a new one at each start)",
            f"Study file:  {data['file']}",
            "Ctrl-C stops the server.",
        ]
        return Result("\n".join(lines), data, then=serve)
