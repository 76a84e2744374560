"""`fogwatch-exporter starter`"""

from pathlib import Path

import click

from edge.errors import UserError


@click.command()
@click.argument("archives", metavar="FOLDER", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option(
    "--sites",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    help="A TOML list of archives to train on. The default is the list of the installed starter.",
)
@click.option(
    "--out",
    type=click.Path(file_okay=False, path_type=Path),
    help="The folder to write to. Without it, the installed starter is replaced.",
)
@click.option("--seed", type=click.IntRange(0, 10**8), default=0, help="The same seed gives the same files.")
def starter(archives: Path, sites: Path | None, out: Path | None, seed: int) -> None:
    """Rebuild the starter model from the archives in FOLDER.

    Five more editions are built, and each leaves out one group of regions. They are used to train and score
    models near the starter's own sites.
    """
    from tqdm import tqdm

    from edge.files import atomic_output
    from edge.nowcast.bundle import STARTER_PATH
    from exporter.training.starter import build_starters
    from exporter.training.starter_folds import STARTERS_FOLDER
    from exporter.training.starter_pool import PooledSite
    from exporter.training.starter_sites import SITES_PATH, listed_sites

    if sites and not out:
        raise UserError("a starter from your own list of sites needs --out, so that the shipped one is kept")
    listed = listed_sites(sites or SITES_PATH, archives)
    if out:
        out.mkdir(parents=True, exist_ok=True)
    pool = [
        PooledSite.of(site.read(archives / site.folder), site.weight, seed)
        for site in tqdm(listed.values(), "Reading", leave=False, disable=None)
    ]
    for name, content in build_starters(pool, seed).items():
        path = (out or (STARTER_PATH.parent if name == "starter" else STARTERS_FOLDER)) / f"{name}.fogmodel"
        with atomic_output(path) as draft:
            draft.write_bytes(content)
        click.echo(f"Wrote {path} ({len(content) / 1e6:.1f} MB)", err=True)
