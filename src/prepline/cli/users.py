"""`prepline users`: for scripts, and for an admin who is locked out. The server may be running."""

import sys
from pathlib import Path

import click

from prepline.cli.serve import folder_type
from prepline.errors import PreplineError
from prepline.runs.state import STATE_FOLDER, State
from prepline.server.access import ROLES, Role
from prepline.server.team.accounts import Accounts

folder_option = click.option(
    "--folder", type=folder_type, default=".", help="The folder that is served."
)
role_type = click.Choice(ROLES)


def _accounts(folder: Path) -> Accounts:
    if not (folder / STATE_FOLDER).is_dir():
        raise PreplineError(
            f'"{folder.resolve()}" has never been served. Name the right one with --folder.'
        )
    return Accounts(State(folder.resolve()))


def _password() -> str:
    """Never from an argument, which other users of the machine can see."""
    if not sys.stdin.isatty():
        return sys.stdin.readline().rstrip("\r\n")
    return str(click.prompt("Password", hide_input=True, confirmation_prompt=True, err=True))


@click.group()
def command() -> None:
    pass


@command.command("list")
@folder_option
def list_users(folder: Path) -> None:
    """Show every user and their role."""
    for account in _accounts(folder).all():
        click.echo(f"{account.name}\t{account.role}")


@command.command()
@click.argument("name")
@click.option("--role", type=role_type, default="viewer", show_default=True)
@folder_option
def add(name: str, role: Role, folder: Path) -> None:
    """Add a user. The password is asked for, or read from a pipe."""
    Accounts(State(folder.resolve())).add(name, role, _password())
    click.echo(f'Added "{name}" as {role}.', err=True)


@command.command()
@click.argument("name")
@folder_option
def password(name: str, folder: Path) -> None:
    """Set a user's password, and end their sessions and API tokens."""
    _accounts(folder).set_password(name, _password())
    click.echo(f'"{name}" has a new password. Their sessions and API tokens have ended.', err=True)


@command.command()
@click.argument("name")
@click.argument("role", type=role_type)
@folder_option
def role(name: str, role: Role, folder: Path) -> None:
    """Give a user another role."""
    _accounts(folder).set_role(name, role)
    click.echo(f'"{name}" is now {role}.', err=True)


@command.command()
@click.argument("name")
@folder_option
def remove(name: str, folder: Path) -> None:
    """Remove a user, with their sessions and API tokens."""
    _accounts(folder).remove(name)
    click.echo(f'Removed "{name}".', err=True)
