"""The list of archives from which the starter is built."""

from pathlib import Path
from typing import Annotated

import msgspec

from edge.errors import UserError
from exporter.archives.options import ReadOptions
from exporter.archives.reading import read_archives
from exporter.dataset.cases import SiteHistory
from exporter.training.pretrained import STARTERS_FOLDER

SITES_PATH = STARTERS_FOLDER / "sites.toml"


class ListedSite(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    name: Annotated[str, msgspec.Meta(pattern=r"^[A-Za-z0-9_-]{1,40}\Z")]
    archive: str
    latitude: Annotated[float, msgspec.Meta(ge=-90, le=90)]
    longitude: Annotated[float, msgspec.Meta(ge=-180, le=180)]
    credit: str = ""
    timezone: str | None = None
    columns: str | None = None  # a column map, relative to the list
    weight: Annotated[float, msgspec.Meta(ge=0.01, le=100)] = 1

    def read(self, archives: Path) -> SiteHistory:
        options = ReadOptions(timezone=self.timezone, columns=Path(self.columns) if self.columns else None)
        history = read_archives([archives / self.archive], options).history
        return SiteHistory(self.name, history, self.latitude, self.longitude, self.credit)


class _List(msgspec.Struct, forbid_unknown_fields=True):
    site: Annotated[list[ListedSite], msgspec.Meta(min_length=1)]


def listed_sites(path: Path = SITES_PATH) -> dict[str, ListedSite]:
    try:
        sites = msgspec.toml.decode(path.read_text("utf-8-sig"), type=_List).site
    except ValueError as invalid:
        raise UserError(f"{path} is not a list of sites: {invalid}") from None
    if len({site.name for site in sites}) < len(sites):
        raise UserError(f"{path} gives two sites one name: rename one")
    return {
        site.name: msgspec.structs.replace(site, columns=site.columns and str(path.parent / site.columns))
        for site in sites
    }
