from argparse import ArgumentParser
from typing import Any

from studies.management import base
from studies.management.base import Result, add_json_option

ACTIONS = {
    "add": "make an account and print its password. The first account is an administrator",
    "reset": "print a new password, and lift a lock or a disabling",
    "disable": "let nobody log in with this account",
    "allow-prolific": "let this account make drafts on Prolific with the site's token, as administrators may",
    "forbid-prolific": "take that right away",
}


class Command(base.Command):
    help = "List, add and disable the console's accounts, reset their passwords, and let them use Prolific"
    uses_database = True

    def add_arguments(self, parser: ArgumentParser) -> None:
        actions = parser.add_subparsers(dest="action", required=True)
        add_json_option(actions.add_parser("list", help="list the accounts"))
        for name, text in ACTIONS.items():
            action = actions.add_parser(name, help=text, description=text)
            add_json_option(action)
            action.add_argument("name")
            if name == "add":
                action.add_argument("--admin", action="store_true", help="it owns every study and manages accounts")

    def run(self, **options: Any) -> Result:
        from django.contrib.auth.models import User

        from studies.protocols.history import audit
        from studies.services import accounts

        if options["action"] == "list":
            users = User.objects.order_by("username")
            lines = [f"{user.username:<30} {accounts.standing(user)}" for user in users]
            found = [
                {
                    "name": user.username,
                    "admin": user.is_superuser,
                    "active": user.is_active,
                    "prolific": accounts.may_draft(user),
                }
                for user in users
            ]
            return Result(
                "\n".join(lines) or "There is no account. `secondguess user add` makes one.", {"users": found}
            )
        if options["action"] == "disable":
            accounts.disable(user := accounts.find(options["name"]), audit.COMMAND_LINE)
            return Result(f"Disabled {user.username}.", {"name": user.username, "active": False})
        if options["action"] in ("allow-prolific", "forbid-prolific"):
            user, granted = accounts.find(options["name"]), options["action"] == "allow-prolific"
            text = accounts.grant_prolific(user, audit.COMMAND_LINE, granted=granted)
            return Result(text, {"name": user.username, "prolific": granted})
        if options["action"] == "add":
            user, password = accounts.add(options["name"], audit.COMMAND_LINE, admin=options["admin"])
        else:
            password = accounts.reset(user := accounts.find(options["name"]), audit.COMMAND_LINE)
        data = {"name": user.username, "password": password, "admin": user.is_superuser, "console": accounts.console()}
        text = f"Console:   {data['console']}\nName:      {user.username} ({accounts.standing(user)})"
        return Result(f"{text}\nPassword:  {password}", data)
