"""Finds or downloads the published models and sample inputs that tests and benchmarks use."""

import argparse
import csv
import hashlib
import http.client
import json
import os
import subprocess
import sys
import tarfile
import tempfile
import urllib.parse
import urllib.request
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
DOWNLOADS = ROOT / "corpus"
LISTING = Path(__file__).with_suffix(".csv")
ABSENT = "no corpus: download it with `make corpus`, or set PINNACE_CORPUS to its folder"


def find() -> Path | None:
    """Returns the folder that holds tflite/ and inputs/, if there is one."""
    chosen = os.environ.get("PINNACE_CORPUS")
    folders = [Path(chosen).resolve()] if chosen else [ROOT.parent / "shared" / "corpus", DOWNLOADS]
    for folder in folders:
        if (folder / "tflite").is_dir() and (folder / "inputs").is_dir():
            return folder
    return None


@dataclass(frozen=True)
class Item:
    """A row of the listing."""

    file: str
    host: str  # "github" or "npm"
    project: str
    revision: str  # A commit or a package version.
    path: str
    byte_range: str  # "start:end" where the file is only that part of `path`.
    licence: str
    sha256: str


def read_listing(listing: Path) -> list[Item]:
    with listing.open(encoding="utf-8-sig", newline="") as rows:
        return [Item(**row) for row in csv.DictReader(rows)]


class Origins:
    """Reads items from where they are published. Each npm package is fetched once, to `scratch`."""

    def __init__(self, github: str, scratch: Path) -> None:
        self.github = github
        self.scratch = scratch
        self.archives: dict[str, Path] = {}

    def read(self, item: Item) -> bytes:
        data = {"github": self.read_github, "npm": self.read_npm}[item.host](item)
        if item.byte_range:
            start, end = map(int, item.byte_range.split(":"))
            return data[start:end]
        return data

    def read_github(self, item: Item) -> bytes:
        url = f"{self.github}/{item.project}/raw/{item.revision}/{urllib.parse.quote(item.path)}"
        with urllib.request.urlopen(url, timeout=60) as response:
            return bytes(response.read())

    def read_npm(self, item: Item) -> bytes:
        package = f"{item.project}@{item.revision}"
        if package not in self.archives:
            self.archives[package] = self.pack(package)
        with tarfile.open(self.archives[package]) as archive:
            name = f"package/{item.path}"
            member = archive.extractfile(name) if name in archive.getnames() else None
            if member is None:
                raise ValueError(f"{package} has no file {item.path}")
            return member.read()

    def pack(self, package: str) -> Path:
        command = ["npm", "pack", "--json", "--ignore-scripts", package]
        packed = subprocess.run(command, cwd=self.scratch, stdout=subprocess.PIPE, check=True)
        # Some versions of npm report a scoped package's archive as "@scope/name" but write
        # "scope-name".
        name: str = json.loads(packed.stdout)[0]["filename"]
        return self.scratch / name.removeprefix("@").replace("/", "-")


def digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


def download(item: Item, origins: Origins, target: Path) -> None:
    data = origins.read(item)
    if digest(data) != item.sha256:
        raise ValueError(f"its SHA-256 is {digest(data)}, not {item.sha256}")
    # The scratch folder is on the target's file system, so the file appears whole or not at all.
    partial = origins.scratch / "partial"
    partial.write_bytes(data)
    target.parent.mkdir(parents=True, exist_ok=True)
    partial.replace(target)


FAILURES = (
    OSError,
    ValueError,
    http.client.HTTPException,
    subprocess.CalledProcessError,
    tarfile.TarError,
)


def main(arguments: list[str] | None = None) -> int:
    parser = argparse.ArgumentParser(description="Downloads the corpus files that are missing.")
    parser.add_argument("--folder", type=Path, default=DOWNLOADS, help="default: corpus/")
    parser.add_argument("--listing", type=Path, default=LISTING, help="default: scripts/corpus.csv")
    parser.add_argument("--github", default="https://github.com", help="the address of a mirror")
    options = parser.parse_args(arguments)

    items = read_listing(options.listing)
    options.folder.mkdir(parents=True, exist_ok=True)
    failures = 0
    with tempfile.TemporaryDirectory(dir=options.folder, prefix=".download-") as scratch:
        origins = Origins(options.github, Path(scratch))
        for item in items:
            target = options.folder / item.file
            if target.is_file() and digest(target.read_bytes()) == item.sha256:
                continue
            print(f"{item.file}, from {item.project} ({item.licence})", flush=True)
            try:
                download(item, origins, target)
            except FAILURES as failure:
                print(f"{item.file} was not downloaded: {failure}", file=sys.stderr)
                failures += 1
    print(f"{len(items) - failures} of {len(items)} files are in {options.folder}")
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
