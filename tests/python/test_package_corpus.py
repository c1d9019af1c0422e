"""The corpus script, against a loopback server and a stand-in for npm."""

import csv
import dataclasses
import functools
import http.server
import io
import tarfile
import threading

import pytest

from scripts import corpus as script

MODEL = b"a model from a repository"
PACKED = b"....a model inside a bundle...."
ITEMS = [
    script.Item("tflite/a", "github", "o/r", "c0ffee", "a b:0/#1", "", "MIT", script.digest(MODEL)),
    script.Item("tflite/b", "npm", "@o/p", "1.0", "x/data", "", "MIT", script.digest(PACKED)),
    script.Item("inputs/c", "npm", "@o/p", "1.0", "x/data", "4:11", "", script.digest(b"a model")),
]
CONTENTS = {"tflite/a": MODEL, "tflite/b": PACKED, "inputs/c": b"a model"}


@pytest.fixture
def github(tmp_path, monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    served = tmp_path / "github" / "o/r/raw/c0ffee/a b:0/#1"
    served.parent.mkdir(parents=True)
    served.write_bytes(MODEL)
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=tmp_path / "github")
    with http.server.HTTPServer(("127.0.0.1", 0), handler) as server:
        thread = threading.Thread(target=server.serve_forever, args=(0.01,))
        thread.start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()
        thread.join()


@pytest.fixture
def npm_log(tmp_path, monkeypatch):
    """Makes the stand-in the only program on PATH, and returns the record of its calls."""
    with tarfile.open(tmp_path / "o-p-1.0.tgz", "w:gz") as archive:
        member = tarfile.TarInfo("package/x/data")
        member.size = len(PACKED)
        archive.addfile(member, io.BytesIO(PACKED))
    npm = tmp_path / "bin" / "npm"
    npm.parent.mkdir()
    npm.write_text(
        f"""#!/bin/sh
        echo "$@" >> '{tmp_path}/npm.log'
        [ "$4" = @o/p@1.0 ] && /bin/cp '{tmp_path}/o-p-1.0.tgz' . || exit 1
        echo '[{{"filename": "o-p-1.0.tgz"}}]'
        """
    )
    npm.chmod(0o755)
    monkeypatch.setenv("PATH", str(npm.parent))
    return tmp_path / "npm.log"


@pytest.fixture
def download(tmp_path, github, npm_log):
    """Runs the script on some items, and returns its exit status and the folder's contents."""
    folder, listing = tmp_path / "corpus", tmp_path / "listing.csv"

    def run(items):
        with listing.open("w", newline="") as file:
            writer = csv.DictWriter(file, vars(ITEMS[0]))
            writer.writeheader()
            writer.writerows(map(vars, items))
        status = script.main([f"--folder={folder}", f"--listing={listing}", f"--github={github}"])
        files = (path for path in folder.rglob("*") if path.is_file())
        return status, {str(path.relative_to(folder)): path.read_bytes() for path in files}

    return run


def test_files_and_ranges_arrive_and_a_package_is_fetched_once(download, npm_log):
    assert download(ITEMS) == (0, CONTENTS)
    assert npm_log.read_text() == "pack --json --ignore-scripts @o/p@1.0\n"


def test_only_a_damaged_file_is_fetched_again(download, npm_log, tmp_path):
    download(ITEMS)
    npm_log.unlink()
    (tmp_path / "corpus/tflite/a").write_bytes(MODEL[:5])
    assert download(ITEMS) == (0, CONTENTS)
    assert not npm_log.exists()


@pytest.mark.parametrize(
    ("item", "change", "words"),
    [
        (ITEMS[0], {"sha256": "0" * 64}, "SHA-256"),
        (ITEMS[0], {"path": "gone"}, "404"),
        (ITEMS[1], {"revision": "2.0"}, "@o/p@2.0"),
        (ITEMS[1], {"path": "gone"}, "has no file gone"),
        (ITEMS[2], {"byte_range": "4:999"}, "SHA-256"),
    ],
)
def test_failure_is_named_leaves_nothing_and_stops_no_other(download, capsys, item, change, words):
    bad = dataclasses.replace(item, file="tflite/bad", **change)
    assert download([bad, *ITEMS]) == (1, CONTENTS)
    (line,) = (line for line in capsys.readouterr().err.splitlines() if "tflite/bad" in line)
    assert words in line


def test_chosen_folder_is_never_passed_over_for_another(tmp_path, monkeypatch):
    monkeypatch.setenv("PINNACE_CORPUS", str(tmp_path))
    assert script.find() is None
    (tmp_path / "tflite").mkdir()
    (tmp_path / "inputs").mkdir()
    assert script.find() == tmp_path.resolve()


def test_listing_describes_the_corpus_in_use(corpus):
    listed = {item.file: item.sha256 for item in script.read_listing(script.LISTING)}
    assert listed == {name: script.digest((corpus / name).read_bytes()) for name in listed}
