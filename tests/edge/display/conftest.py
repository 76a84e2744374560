from tests.support.browser import browser, page
from tests.support.tower import tower

__all__ = ["browser", "page", "tower"]
