"""The `evalui` command. Each command imports what it needs when it runs, so that the others start quickly."""

import atexit
import gc
import io
import sys
from typing import Any

import click

from evalui.cli import files, grading, serving
from evalui.errors import EvaluiError

BAD_INPUT = 2


class Commands(click.Group):
    def invoke(self, ctx: click.Context) -> Any:
        for stream in (sys.stdout, sys.stderr):
            if isinstance(stream, io.TextIOWrapper):
                stream.reconfigure(errors="backslashreplace")  # a console that is not UTF-8
        gc.set_threshold(50_000)  # with the default, a large import spends a fifth of its time collecting nothing
        try:
            return super().invoke(ctx)
        except EvaluiError as error:
            click.echo(f"Error: {error}", err=True)
            ctx.exit(BAD_INPUT)


@click.group(cls=Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="evalui")
@click.pass_context
def main(ctx: click.Context) -> None:
    """Grade model outputs with code, a judge and people. Start with `evalui demo`."""
    # Python ends by searching all of pandas for garbage. Only a server needs that, to close its threads' connections.
    if ctx.invoked_subcommand not in ("serve", "demo"):
        atexit.register(gc.freeze)


for module in (serving, grading, files):
    for command in vars(module).values():
        if isinstance(command, click.Command):
            main.add_command(command)
