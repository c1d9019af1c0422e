"""What can be known of a model without preparing it."""

import io
from dataclasses import dataclass, replace

from . import _native
from ._options import FilePath, Source, encoded, invalid, native_source
from ._records import Entry, Metadata, PortMetadata, TensorInfo

LARGEST_ARCHIVE = 256 << 20  # Unpacked. A small zip can hold files of any size.


@dataclass(frozen=True)
class Description:
    """`metadata` has one for each of `entries`, without files or labels."""

    entries: dict[str, Entry]
    metadata: dict[str, Metadata]
    names_entries: bool
    has_archive: bool


def by_name(
    tensors: tuple[TensorInfo, ...], ports: tuple[PortMetadata, ...]
) -> dict[str, PortMetadata]:
    return {tensor.name: port for tensor, port in zip(tensors, ports, strict=True)}


def read(source: str | bytes, data_folder: FilePath | None = None) -> Description:
    entries, (texts, names_entries, properties, has_archive, ports) = _native.describe(
        source, encoded(data_folder)
    )
    about = {
        entry.name: Metadata(
            *texts,
            dict(properties),
            {},
            by_name(entry.inputs, inputs),
            by_name(entry.outputs, outputs),
        )
        for entry, (inputs, outputs) in zip(entries, ports, strict=True)
    }
    return Description({entry.name: entry for entry in entries}, about, names_entries, has_archive)


def describe(path_or_bytes: Source, *, data_folder: FilePath | None = None) -> dict[str, Entry]:
    """A model's entry points as its file has them, even if it cannot be run."""
    return read(native_source(path_or_bytes), data_folder).entries


def with_files(about: Metadata, source: str | bytes) -> Metadata:
    import zipfile  # It takes longer to import than most models take to load.

    try:
        with zipfile.ZipFile(source if isinstance(source, str) else io.BytesIO(source)) as archive:
            if sum(item.file_size for item in archive.infolist()) > LARGEST_ARCHIVE:
                return replace(about, fault=f"the zip holds over {LARGEST_ARCHIVE >> 20} MiB")
            files = {name: archive.read(name) for name in archive.namelist()}
    except Exception as error:  # Each of its decompressors has exceptions of its own.
        return replace(about, fault=f"the zip is damaged: {error}")

    def labelled(port: PortMetadata) -> PortMetadata:
        lines = files.get(port.label_file, b"").rstrip().splitlines()
        names = (line.decode("utf-8-sig", "surrogateescape").strip() for line in lines)
        return replace(port, labels=tuple(names))

    outputs = {name: labelled(port) for name, port in about.outputs.items()}
    return replace(about, files=files, outputs=outputs)


def metadata(
    path_or_bytes: Source, *, entry: str | None = None, data_folder: FilePath | None = None
) -> Metadata:
    """What a model's file says of it, and of one entry point's inputs and outputs."""
    source = native_source(path_or_bytes)
    description = read(source, data_folder)
    names = list(description.entries)
    if entry is not None and entry not in names:
        raise invalid(f"there is no entry point {entry!r}; the model has {names}")
    about = description.metadata[names[0] if entry is None else entry]
    return with_files(about, source) if description.has_archive else about
