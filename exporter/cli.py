"""The `fogwatch-exporter` command."""

import click

from edge.command_line import Commands
from exporter import commands
from exporter.commands.options import ReadingOption


class ExporterCommands(Commands):
    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if command := super().get_command(ctx, cmd_name):
            command.params.sort(key=lambda parameter: isinstance(parameter, ReadingOption))
        return command

    def invoke(self, ctx: click.Context) -> object:
        try:
            return super().invoke(ctx)
        except ModuleNotFoundError as absent:  # the box's install has this command, but not its packages
            advice = "install Fogwatch with its extra, as fogwatch[exporter]"
            raise click.ClickException(f"the exporter needs {absent.name}: {advice}") from absent


@click.group(cls=ExporterCommands, package=commands)
@click.version_option(package_name="fogwatch")
def main() -> None:
    """Train and verify fog models on an airport's archives.

    The usual order is `fetch`, `train` and `verify`. Add --help to a command to see its options.
    """
