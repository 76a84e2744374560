from pathlib import Path

import click

from edge.commands.options import config_option


@click.command()
@config_option
@click.option(
    "--out", required=True, type=click.Path(dir_okay=False, path_type=Path), help="The zip file to write."
)
def backup(config_path: Path, out: Path) -> None:
    """Save the configuration, the model, the camera's references, the history and the record in one file.

    The service can keep running. Passwords and keys are left out.
    """
    from edge.storage.backup import write_backup

    for note in write_backup(config_path, out):
        click.echo(note, err=True)
    click.echo(out)
