"""The list of archives from which the starter is built."""

from pathlib import Path
from typing import Annotated

import msgspec

from edge.errors import UserError
from exporter.archives.options import ReadOptions
from exporter.archives.reading import read_archives
from exporter.dataset.cases import SiteHistory
from exporter.training.starter_folds import STARTERS_FOLDER

SITES_PATH = STARTERS_FOLDER / "sites.toml"


Weight = Annotated[float, msgspec.Meta(ge=0.01, le=100)]


class ListedSite(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    name: Annotated[str, msgspec.Meta(pattern=r"^[A-Za-z0-9_-]{1,40}\Z")]
    archive: str
    latitude: Annotated[float, msgspec.Meta(ge=-90, le=90)] | None = None  # left out: the archive's own
    longitude: Annotated[float, msgspec.Meta(ge=-180, le=180)] | None = None
    folder: str = ""  # where the archive is, below the folder of all archives
    credit: str = ""
    timezone: str | None = None
    columns: str | None = None  # a column map, relative to the list
    weight: Weight = 1

    def read(self, folder: Path) -> SiteHistory:
        """`folder` is the one that holds the archive."""
        options = ReadOptions(timezone=self.timezone, columns=Path(self.columns) if self.columns else None)
        archive = read_archives([folder / self.archive], options)
        if self.latitude is None and archive.latitude is None:
            raise UserError(f"{self.archive} names no known airport: list it as a site, with its position")
        position = archive.position(self.latitude, self.longitude)
        return SiteHistory(self.name, archive.history, *position, self.credit)


class _Collection(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """A folder with one file of reports for each airport."""

    folder: str
    files: Annotated[str, msgspec.Meta(pattern=r"^[^/]+\Z")]  # a pattern such as *.csv
    credit: str = ""
    weight: Weight = 1

    def sites(self, archives: Path) -> list[ListedSite]:
        paths = sorted((archives / self.folder).glob(self.files))
        if not paths:
            raise UserError(f"there are no files like {self.files} in {archives / self.folder}")
        return [
            ListedSite(
                path.name.split(".")[0], path.name, folder=self.folder, credit=self.credit, weight=self.weight
            )
            for path in paths
        ]


class _List(msgspec.Struct, forbid_unknown_fields=True):
    site: list[ListedSite] = []
    collection: list[_Collection] = []


def listed_sites(path: Path = SITES_PATH, archives: Path | None = None) -> dict[str, ListedSite]:
    """The collections' stations are among them only if the folder of all archives is given."""
    try:
        listed = msgspec.toml.decode(path.read_text("utf-8-sig"), type=_List)
    except ValueError as invalid:
        raise UserError(f"{path} is not a list of sites: {invalid}") from None
    sites = listed.site + [site for group in listed.collection if archives for site in group.sites(archives)]
    if not sites:
        raise UserError(f"{path} lists no site")
    if len({site.name for site in sites}) < len(sites):
        raise UserError(f"{path} gives two sites one name: rename one")
    return {
        site.name: msgspec.structs.replace(site, columns=site.columns and str(path.parent / site.columns))
        for site in sites
    }
