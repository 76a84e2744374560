from pathlib import Path

import click

from edge.commands.options import EXISTING_FILE


@click.command()
@click.argument("backup", type=EXISTING_FILE)
@click.option(
    "--config",
    "config_path",
    required=True,
    type=click.Path(dir_okay=False, path_type=Path),
    help="Where to put the site's configuration, site.toml. The file need not exist.",
)
@click.option("--replace", is_flag=True, help="If this box already has a history, move it aside.")
def restore(backup: Path, config_path: Path, replace: bool) -> None:
    """Put a file from `fogwatch backup` onto this box. Stop the service first.

    Nothing is deleted: a file that is in the way is renamed.
    """
    from edge.storage.restore import restore_backup

    for note in restore_backup(backup, config_path, replace):
        click.echo(note, err=True)
