"""How the command shows and writes outputs, and names their classes."""

import numpy as np
import pytest

from test_command import failure_of, identity, report_of, text_of


def run_arguments(command, folder, values, quantization=None, labels=None):
    np.save(folder / "in.npy", values)
    model = identity(folder, values.dtype, values.shape, quantization)
    arguments = [command, "run", model, "--input", folder / "in.npy"]
    if labels is None:
        return arguments
    (folder / "labels.txt").write_bytes(labels.encode() if isinstance(labels, str) else labels)
    return [*arguments, "--labels", folder / "labels.txt"]


def test_classes_are_dequantised_and_files_are_not(command, tmp_path):
    values = np.int8([[-10, 30, 0, 30]])
    run = run_arguments(command, tmp_path, values, quantization=(0.25, -10))
    [output] = report_of(*run, "--top", 3, "--output-dir", tmp_path / "new" / "folder")["outputs"]
    assert [(item["index"], item["score"]) for item in output["top"]] == [
        (1, 10),
        (3, 10),
        (2, 2.5),
    ]
    assert (output["minimum"], output["mean"], output["maximum"]) == (0, 5.625, 10)
    np.testing.assert_array_equal(np.load(tmp_path / "new/folder/y.npy"), values, strict=True)


@pytest.mark.parametrize("dtype", ["float16", "float32"])
def test_values_that_are_not_finite_are_counted_and_null(command, tmp_path, dtype):
    run = run_arguments(command, tmp_path, np.array([np.nan, -1.5, np.inf, -np.inf, 2**-20], dtype))
    [output] = report_of(*run)["outputs"]
    assert [item["index"] for item in output["top"]] == [2, 4, 1, 3, 0]
    assert [item["score"] for item in output["top"]] == [None, 2**-20, -1.5, None, None]
    assert (output["minimum"], output["maximum"], output["not_finite"]) == (-1.5, 2**-20, 3)
    assert "not counting 3" in text_of(*run)


def test_each_row_of_a_batch_gets_its_classes(command, tmp_path):
    run = run_arguments(command, tmp_path, np.float32([[1, 2], [4, 3]]), labels="cat\ndog\n")
    lines = [line.split() for line in text_of(*run, "--top", 1).splitlines()[2:]]
    assert [line[:2] for line in lines] == [
        ["row", "0"],
        ["2.0000", "dog"],
        ["row", "1"],
        ["4.0000", "cat"],
    ]


def test_names_from_a_model_stay_text(command, tmp_path):
    names = ["../up", "/root", "a/b", "a:b", "A_B", "a_b-2", "..", "-rf", "n" * 300, "n" * 301]
    names += ['é"\\\n\x1b[2J\x9b\u202e%s', b"\xff\xed\xa0\x80\xf5\x80\x80\x80\xc3"]
    model = identity(
        tmp_path, np.uint8, [1], names=[(f"x{n}", name) for n, name in enumerate(names)]
    )
    run = [command, "run", model, "--output-dir", tmp_path / "out"]
    for index in range(len(names)):
        (tmp_path / f"{index}.raw").write_bytes(bytes([index]))
        run += ["--input", tmp_path / f"{index}.raw"]

    outputs = report_of(*run)["outputs"]
    escaped = r"\xff\xed\xa0\x80\xf5\x80\x80\x80\xc3"
    assert [output["name"] for output in outputs] == [*names[:-1], escaped]
    assert [np.load(output["file"])[0] for output in outputs] == list(range(len(names)))
    files = list(tmp_path.rglob("*.npy"))
    assert {path.parent for path in files} == {tmp_path / "out"}
    assert len({path.name.lower() for path in files if path.name[0] not in ".-"}) == len(names)
    for text in [text_of(*run), text_of(command, "inspect", model)]:
        assert text.replace("\n", "").isprintable()
        assert r'é"\\x0a\x1b[2J\xc2\x9b\xe2\x80\xae%s' in text


def test_folder_that_cannot_be_written_is_explained(command, tmp_path):
    run = run_arguments(command, tmp_path, np.float32([1]))
    assert "Not a directory" in failure_of(*run, "--output-dir", tmp_path / "in.npy")
    (tmp_path / "y.npy").symlink_to("/dev/full")
    assert "No space left" in failure_of(*run, "--output-dir", tmp_path)


CLEAN = ["cat", "café au lait", "3 wood, club"]
TEXT = "\n".join(CLEAN)


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        (TEXT, CLEAN),
        (TEXT + "\n\n \n", CLEAN),
        (TEXT.replace("\n", "\r\n") + "\r\n", CLEAN),
        (TEXT.replace("\n", "\r"), CLEAN),
        (TEXT.replace("\n", " \t\n\n  "), CLEAN),
        (TEXT.encode("utf-8-sig"), CLEAN),
        (TEXT.encode("utf-16"), CLEAN),
        (f"\ufeff{TEXT}".encode("utf-16-be"), CLEAN),
        (f"background\n{TEXT}", CLEAN),
        ("\ufeff0 cat\r\n1\tcafé au lait\r\n2: 3 wood, club\r\n", CLEAN),
        ("2,3 wood, club\n0,cat\n1,café au lait", CLEAN),
        ("index,name\n0.0,cat\n1.0,café au lait\n2.0,3 wood, club", CLEAN),
        ("index,name\n0,cat\n1,café au lait\n2,3 wood, club", CLEAN),
        ('"0","cat"\r\n"1","café au lait"\r\n"2","3 wood, club"\r\n', CLEAN),
        ("sep=;\n0;cat;;\n1;café au lait;;\n;;;\n2;3 wood, club;;\n;;;", CLEAN),
        ('0,"12"" disc"\n1,"a" or "b"\n2,"', ['12" disc', '"a" or "b"', '"']),
        ("stop\n1 way\n2 way", ["stop", "1 way", "2 way"]),
        (",\n;\n.", [",", ";", "."]),
        ("1. cat\n2. café au lait\n3. 3 wood, club", CLEAN),
        ("0 background\n1 cat\n2 café au lait\n3 3 wood, club", CLEAN),
        ("cat\ndog", ["background", "cat", "dog"]),
        ("1 cat\n2 dog", ["background", "cat", "dog"]),
        ("cat\n\ndog", ["cat", None, "dog"]),
        ("0 cat\n2 dog", ["cat", None, "dog"]),
        ("0\n1\n2", ["0", "1", "2"]),
        ("30 km/h\n50 km/h\n70 km/h", ["30 km/h", "50 km/h", "70 km/h"]),
        ("1 cent\n1 euro\n2 euros", ["1 cent", "1 euro", "2 euros"]),
        ("1 euro\n2 euros\n5 euros", ["1 euro", "2 euros", "5 euros"]),
    ],
)
def test_labels_are_read_as_people_save_them(command, tmp_path, content, expected):
    run = run_arguments(command, tmp_path, np.float32([[3, 2, 1]]), labels=content)
    assert [item["label"] for item in report_of(*run)["outputs"][0]["top"]] == expected


@pytest.mark.parametrize(
    ("content", "note"),
    [("a\nb\nc\nd", "first is left out"), ("a\nb", "class 0 is the background")],
)
def test_shifted_labels_are_announced(command, tmp_path, content, note):
    assert note in text_of(*run_arguments(command, tmp_path, np.float32([3, 2, 1]), labels=content))


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("a\nb\nc\nd\ne", 'has 5 labels, but no output is a row of that many scores ("y" is [3])'),
        ("\n\n", "has no labels"),
        (b"a\0b\nc", "is not text"),
    ],
)
def test_wrong_labels_are_explained(command, tmp_path, content, cause):
    run = run_arguments(command, tmp_path, np.float32([3, 2, 1]), labels=content)
    assert cause in failure_of(*run)
