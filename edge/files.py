"""Files that appear whole or not at all, for the box and the exporter."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path

from camera.files import replacing, write_state_file
from edge.errors import UserError

__all__ = ["atomic_output", "replacing", "report_outputs", "write_state_file"]


@contextmanager
def atomic_output(path: Path, inputs: Iterable[Path] = ()) -> Iterator[Path]:
    """Yield a path to write to, which replaces `path` if the block succeeds.

    `inputs` are the files and folders being read; none of them may be overwritten.
    """
    if path.is_dir():
        raise UserError(f"{path} is a folder: give the name of a file to write")
    if path.exists() and not path.is_file():  # a pipe or a device cannot be replaced
        yield path
        return
    target = path.resolve()
    if not target.parent.is_dir():
        raise UserError(f"cannot write {path}: there is no folder {path.parent}")
    for source in inputs:
        if target.exists() and target.is_relative_to(source.resolve()):
            raise UserError(f"{path} is one of the inputs: write to another file")
    with ExitStack() as stack:
        try:
            draft = stack.enter_context(replacing(target))
        except OSError as error:
            raise OSError(f"cannot write {path}: {error.strerror}") from error
        yield draft


@contextmanager
def report_outputs(page: Path, json: Path, inputs: Sequence[Path]) -> Iterator[tuple[Path, Path]]:
    """Drafts of an HTML report and of the JSON that goes with it."""
    with atomic_output(page, inputs) as page_draft:
        if json.resolve() == page.resolve():
            raise UserError(
                f"the report and the JSON would both be {page}: give --out a name ending in .html"
            )
        with atomic_output(json, inputs) as json_draft:
            yield page_draft, json_draft
