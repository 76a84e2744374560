"""A `.fogmodel` file: a zip of JSON and ONNX that is checked in full before it is trusted."""

import copy
import hashlib
import io
import zipfile
import zlib
from collections.abc import Mapping
from pathlib import Path

import msgspec
import numpy as np

from edge.errors import UserError
from edge.nowcast.features.catalogue import FEATURES, feature_columns
from edge.nowcast.model.graphs import Scorer, open_graph, probability_of
from edge.nowcast.model.manifest import FORMAT_VERSION, Manifest
from edge.nowcast.model.thresholds import Thresholds

STARTER_PATH = Path(__file__).with_name("starter.fogmodel")
MANIFEST_MEMBER = "manifest.json"
REFERENCE_MEMBER = "reference.json"
MAX_FILE_BYTES = 64 << 20
MAX_UNPACKED_BYTES = 256 << 20
MAX_JSON_BYTES = 16 << 20  # decoded, it takes ten times as much
MAX_MEMBERS = 4096
_SELF_CHECK_TOLERANCE = 1e-3


class BundleError(UserError):
    """The file cannot be used as a model."""


class Reference(msgspec.Struct):
    """Rows of features, and what the training library made of them in every target."""

    features: list[str]
    inputs: list[list[float | None]]
    log_odds: list[list[float]]


class _Version(msgspec.Struct):
    format_version: int


class Bundle:
    """It keeps the file's bytes, so replacing the file does not disturb it."""

    def __init__(self, content: bytes, with_graphs: bool = True) -> None:
        self.content = content
        self.id = hashlib.sha256(content).hexdigest()[:12]
        self.size_bytes = len(content)
        self.scorer: Scorer | None = None
        if content.count(b"PK\x01\x02") > MAX_MEMBERS:  # before zipfile builds an object for each
            raise BundleError(f"it has more than {MAX_MEMBERS} members")
        try:
            self._zip = zipfile.ZipFile(io.BytesIO(content))
        except (zipfile.BadZipFile, NotImplementedError, ValueError):
            raise BundleError("it is not a model bundle, or it is cut short") from None
        if sum(entry.file_size for entry in self._zip.infolist()) > MAX_UNPACKED_BYTES:
            raise BundleError(f"it unpacks to more than {MAX_UNPACKED_BYTES >> 20} MB")
        for entry in self._zip.infolist():
            # zipfile unpacks the other methods without regard to the declared size.
            if entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
                raise BundleError("it is packed by another method than deflate")
            if entry.filename in (MANIFEST_MEMBER, REFERENCE_MEMBER) and entry.file_size > MAX_JSON_BYTES:
                raise BundleError(f"its {entry.filename} is larger than {MAX_JSON_BYTES >> 20} MB")
        self.manifest = _decode_manifest(self._unpack(MANIFEST_MEMBER))
        if with_graphs:
            for name in self.manifest.checksums.keys() - {graph.member for graph in self.manifest.graphs}:
                self.read(name)
            self.scorer = self._checked_scorer()

    def without_graphs(self) -> "Bundle":
        """It shares this one's manifest and bytes."""
        bundle = copy.copy(self)
        bundle.scorer = None
        return bundle

    def has(self, name: str) -> bool:
        return name in self.manifest.checksums

    def read(self, name: str) -> bytes:
        """A member, unpacked now."""
        content = self._unpack(name)
        if hashlib.sha256(content).hexdigest() != self.manifest.checksums.get(name):
            raise BundleError(f"its {name} fails its checksum")
        return content

    def _unpack(self, name: str) -> bytes:
        try:
            with self._zip.open(name) as member:
                return member.read(self._zip.getinfo(name).file_size)
        except KeyError:
            raise BundleError(f"it has no {name}") from None
        except (zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError, ValueError):
            raise BundleError(f"its {name} is damaged") from None

    def _checked_scorer(self) -> Scorer:
        targets = [(target.event, target.lead_min) for target in self.manifest.targets]
        try:
            scorer = Scorer(
                [(graph, open_graph(self.read(graph.member))) for graph in self.manifest.graphs], targets
            )
            reference = msgspec.json.decode(self.read(REFERENCE_MEMBER), type=Reference)
            features = np.full((len(reference.inputs), len(FEATURES)), np.nan, np.float32)
            features[:, feature_columns(reference.features)] = np.array(reference.inputs, np.float32)
            error = np.abs(
                probability_of(scorer(features)) - probability_of(np.array(reference.log_odds))
            ).max()
        except BundleError:
            raise
        except Exception as failure:  # onnxruntime's errors have no closer common base
            raise BundleError(
                f"its graphs do not run here ({' '.join(str(failure).split())[:200]})"
            ) from failure
        if not error <= _SELF_CHECK_TOLERANCE:
            raise BundleError(f"it fails its self-check: a reference probability is off by {error:.2g}")
        if any(
            target.calibration[0] and not has
            for target, has in zip(self.manifest.targets, scorer.covered, strict=True)
        ):
            raise BundleError("it lacks a graph for one of its targets")
        return scorer


def _decode_manifest(text: bytes) -> Manifest:
    try:
        version = msgspec.json.decode(text, type=_Version).format_version
        if version > FORMAT_VERSION:
            raise BundleError(
                f"it has format {version}, and this release reads up to {FORMAT_VERSION}: upgrade"
            )
        manifest = msgspec.json.decode(text, type=Manifest)
        thresholds = Thresholds(target.event for target in manifest.targets)
    except BundleError:
        raise
    except (ValueError, RecursionError) as invalid:
        raise BundleError(f"its manifest is invalid ({invalid})") from None
    grid = [(event, lead_min) for event in thresholds.names for lead_min in manifest.leads_min]
    if (
        [(target.event, target.lead_min) for target in manifest.targets] != grid
        or manifest.events != tuple(name for name in thresholds.names if name in manifest.events)
        or any(len(target.chain) != thresholds.state_count for target in manifest.targets)
    ):
        raise BundleError("its manifest's targets do not match its events and leads")
    return manifest


def load_bundle(path: Path, with_graphs: bool = True) -> Bundle:
    """Without its graphs a bundle needs no onnxruntime, and forecasts by its Markov chain."""
    try:
        with path.open("rb") as file:
            if file.seek(0, io.SEEK_END) > MAX_FILE_BYTES:
                raise BundleError(f"it is larger than {MAX_FILE_BYTES >> 20} MB")
            size = file.tell()
            file.seek(0)
            return Bundle(file.read(size), with_graphs)
    except OSError as failure:
        raise BundleError(f"cannot read the model {path}: {failure.strerror or failure}") from None
    except BundleError as failure:
        raise BundleError(f"cannot use the model {path}: {failure}. Copy or train it again") from failure


def pack_bundle(manifest: Manifest, members: Mapping[str, bytes]) -> bytes:
    """The same manifest and members always give the same bytes."""
    checksums = {name: hashlib.sha256(content).hexdigest() for name, content in members.items()}
    manifest = msgspec.structs.replace(manifest, checksums=checksums)
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        for name, content in {MANIFEST_MEMBER: msgspec.json.encode(manifest), **members}.items():
            archive.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED)
    if packed.tell() > MAX_FILE_BYTES:
        raise BundleError(
            f"the model would be larger than {MAX_FILE_BYTES >> 20} MB: train fewer events or leads"
        )
    return packed.getvalue()
