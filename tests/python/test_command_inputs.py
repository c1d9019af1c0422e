"""How the command reads .npy files, text, raw bytes and pictures."""

import io

import numpy as np
import pytest
from PIL import Image, ImageOps

from test_command import call, failure_of, identity, report_of, text_of

TYPES = ["float16", "float32", "float64", "complex64", "bool"]
TYPES += [f"{sign}int{bits}" for sign in ["", "u"] for bits in [8, 16, 32, 64]]


def received(command, model, source, *flags):
    """The input that an identity model was given."""
    report = report_of(
        command, "run", model, "--input", source, "--output-dir", model.parent, *flags
    )
    return np.load(report["outputs"][0]["file"])


def npy_bytes(array, version=None):
    stream = io.BytesIO()
    np.lib.format.write_array(stream, array, version)
    return stream.getvalue()


def write(path, content):
    path.write_bytes(content)
    return path


def picture(path, pixels):
    Image.fromarray(np.asarray(pixels, np.uint8)).save(path)
    return path


def noise(*shape):
    return np.random.default_rng(0).integers(0, 256, shape, np.uint8)


@pytest.mark.parametrize("dtype", TYPES)
@pytest.mark.parametrize(
    ("version", "byte_order", "order"), [((1, 0), "<", "C"), ((2, 0), ">", "C"), ((3, 0), ">", "F")]
)
def test_npy_is_read_in_any_form(command, tmp_path, dtype, version, byte_order, order):
    values = noise(2, 3, 4).astype(dtype)
    stored = values.astype(values.dtype.newbyteorder(byte_order), order=order)
    path = write(tmp_path / "in.npy", npy_bytes(stored, version))
    result = received(command, identity(tmp_path, dtype, [2, 3, 4]), path)
    np.testing.assert_array_equal(result, values, strict=True)


@pytest.mark.parametrize(("declared", "shape"), [([-1], (7,)), ([-1, 2, -1], (3, 2, 5))])
def test_npy_sets_open_dimensions(command, tmp_path, declared, shape):
    path = write(tmp_path / "no extension", npy_bytes(noise(*shape)))
    result = received(command, identity(tmp_path, np.uint8, declared), path)
    np.testing.assert_array_equal(result, noise(*shape), strict=True)


GOOD = npy_bytes(np.zeros((2, 3), np.float32))


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (npy_bytes(np.zeros((2, 3))), 'is float64[2,3], but input "x" takes float32[?,3]'),
        (npy_bytes(np.zeros((3, 2), np.float32)), "is float32[3,2], but"),
        (npy_bytes(np.zeros(3, np.float32)), "is float32[3], but"),
        (npy_bytes(np.zeros((1,) * 11, np.float32)), "11 dimensions, and the limit is 10"),
        (npy_bytes(np.array(["text"])), "type, '<U4', is not one"),
        (npy_bytes(np.zeros(3, np.complex128)), "type, '<c16', is not one"),
        (npy_bytes(np.zeros(3, [("a", "f4")])), "type, [('a'"),
        (GOOD[:-1], "promises 24 bytes of data, but the file has 23"),
        (GOOD + b"\0", "but the file has 25"),
        (GOOD[:40], "ends inside"),
        (GOOD[:6], "inside its .npy header"),
        (GOOD[:6] + b"\x09" + GOOD[7:], "version 9"),
        (GOOD.replace(b"(2, 3)", b"(-2,3)"), "damaged"),
        (GOOD.replace(b"3), }" + b" " * 19, b"3)}").replace(b"(2", b"(" + b"9" * 22), "too large"),
        (b"", "not a .npy file"),
    ],
    ids=lambda value: value if isinstance(value, str) else "npy",
)
def test_wrong_npy_is_explained(command, tmp_path, content, cause):
    model, path = identity(tmp_path, np.float32, [-1, 3]), write(tmp_path / "in.npy", content)
    assert cause in failure_of(command, "run", model, "--input", path)


@pytest.mark.parametrize(
    "text",
    [
        "1 -2.5 3e2\n4 5 6\n",
        "\ufeff1,-2.5,300\r\n4,5,6\r\n\r\n",
        'a,b,c\r"1","-2.5","300"\r4,5,6,,\r,,',
        "sep=;\n1;-2,5;300\n4;5;6",
        "# a note\n1\t-2.5\t300\n4\t5\t6",
        "[[1, -2.5, 300],\n [4, 5, 6]]",
        "1\n-2.5\n300\n4\n5\n6",
    ],
)
def test_numbers_are_read_as_people_save_them(command, tmp_path, text):
    path = write(tmp_path / "in.csv", text.encode())
    result = received(command, identity(tmp_path, np.float32, [-1, 3]), path)
    assert result.tolist() == [[1, -2.5, 300], [4, 5, 6]]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("1 2\n3x", 'line 2: "3x" is not a finite number'),
        ("1,,2,3", "a cell before 2 is empty"),
        ("x,y,z\nn/a,2,3\n4,5,6", 'line 2: "n/a" is not'),
        ("#DIV/0!,2,3\n4,5,6", 'line 1: "#DIV/0!" is not'),
        ("1,2\n3,4\n5,6", 'rows of 2 numbers, but input "x" is [?,3]'),
        ("1 2", "2 numbers cannot fill"),
        ("1 2 300", "cannot be given 300"),
        ("a,b,c\n", "has no numbers"),
    ],
)
def test_wrong_numbers_are_explained(command, tmp_path, text, cause):
    model, path = identity(tmp_path, np.uint8, [-1, 3]), write(tmp_path / "in.txt", text.encode())
    assert cause in failure_of(command, "run", model, "--input", path)


def test_raw_length_sets_one_open_dimension(command, tmp_path):
    model, values = identity(tmp_path, np.int16, [-1, 3]), noise(4, 3).astype(np.int16)
    path = write(tmp_path / "in.dat", values.tobytes())
    np.testing.assert_array_equal(received(command, model, path), values, strict=True)
    message = failure_of(command, "run", model, "--input", write(path, bytes(7)))
    assert 'has 7 bytes where input "x", int16[?,3], takes a multiple of 6' in message


def test_raw_bytes_that_resemble_a_picture_stay_raw(command, tmp_path):
    content = b"P5 1 1 255 \x07"
    model = identity(tmp_path, np.uint8, [1, 3, 4, 1])
    assert received(command, model, write(tmp_path / "frame", content)).tobytes() == content


def test_input_may_be_a_pipe(command, tmp_path):
    model = identity(tmp_path, np.uint8, [200_000])
    result = call(command, "run", model, "--input", "/dev/stdin", input="A" * 200_000)
    assert "minimum 65, mean 65, maximum 65" in result.stdout


def test_files_go_to_inputs_by_name_and_then_in_order(command, tmp_path):
    model = identity(tmp_path, np.uint8, [1], names=[("a", "p"), ("a=b", "q"), ("c", "r")])
    one, two, three = (write(tmp_path / f"é n={n}", bytes([n])) for n in [1, 2, 3])

    def arguments(*inputs):
        return [command, "run", model, *(f"--input={each}" for each in inputs)]

    outputs = report_of(*arguments(one, three, f"a=b={two}"))["outputs"]
    assert [output["mean"] for output in outputs] == [1, 2, 3]
    assert 'input "c", uint8[1], needs a file' in failure_of(*arguments(one, two))
    assert "one too many" in failure_of(*arguments(one, two, three, one))
    assert '"c" is given twice' in failure_of(*arguments(f"c={one}", f"c={two}"))
    assert 'no input "d"' in failure_of(*arguments(f"d={one}"))
    assert "No such file" in failure_of(*arguments(tmp_path / "absent"))
    assert "both folders" in failure_of(*arguments(tmp_path, tmp_path, one))


@pytest.mark.parametrize(
    ("dtype", "quantization", "flags", "expected", "printed"),
    [
        ("uint8", (0.5, 9), [], lambda p: p, "stored values 0 to 255"),
        ("int8", (0.5, 9), [], lambda p: p - 128, "stored values -128 to 127"),
        ("int32", None, [], lambda p: p, "stored values 0 to 255"),
        ("int16", (2**-10, 0), [], lambda p: np.round(p / 255 * 1024), "real values 0 to 1"),
        ("float32", None, [], lambda p: p / 255, "real values 0 to 1"),
        ("float16", None, [], lambda p: p / 255, "real values 0 to 1"),
        ("float32", None, ["--std=1"], lambda p: p, "real values 0 to 255"),
        ("float32", None, ["--mean=127.5", "--std=127.5"], lambda p: p / 127.5 - 1, " -1 to 1 "),
        (
            "float32",
            None,
            ["--mean=0,5,255", "--std=1,5,255"],
            lambda p: (p - [0, 5, 255]) / [1, 5, 255],
            "0 to 255, -1 to 50, -1 to 0",
        ),
        (
            "int8",
            (0.5, 9),
            ["--mean=100", "--std=1"],
            lambda p: np.clip(2 * (p - 100) + 9, -128, 127),
            "real values -100 to 155",
        ),
    ],
)
def test_pixels_get_the_printed_range(
    command, tmp_path, dtype, quantization, flags, expected, printed
):
    pixels = np.arange(16 * 17 * 3).reshape(1, 16, 17, 3) % 256
    model = identity(tmp_path, dtype, pixels.shape, quantization)
    path = picture(tmp_path / "in.png", pixels[0])
    result = received(command, model, path, *flags)
    np.testing.assert_array_equal(result, expected(pixels).astype(dtype), strict=True)
    assert printed in text_of(command, "run", model, "--input", path, *flags)


@pytest.mark.parametrize("name", ["in.png", "in.bmp", "in.JPG"])
@pytest.mark.parametrize("shape", [(1, 5, 7, 3), (1, 5, 7, 1), (5, 7, 3), (1, 5, 7)])
@pytest.mark.parametrize(("colour", "grey"), [((200, 100, 50), 124), ((90,), 90)])
def test_picture_is_converted_to_the_input(command, tmp_path, name, shape, colour, grey):
    path = picture(tmp_path / name, np.full((9, 4, len(colour)), colour).squeeze())
    result = received(command, identity(tmp_path, np.uint8, shape), path)
    np.testing.assert_allclose(result, np.full(shape, colour if shape[-1] == 3 else grey), atol=2)


@pytest.mark.parametrize("name", ["in.jpg", "in.png"])
@pytest.mark.parametrize("orientation", range(1, 10))
def test_picture_is_turned_upright(command, tmp_path, name, orientation):
    exif = Image.Exif()
    exif[0x0112] = orientation
    Image.fromarray(noise(8, 16)).save(tmp_path / name, exif=exif)
    with Image.open(tmp_path / name) as image:
        upright = np.asarray(ImageOps.exif_transpose(image))
    result = received(command, identity(tmp_path, np.uint8, [1, -1, -1, 1]), tmp_path / name)
    np.testing.assert_allclose(result[0, ..., 0], upright.astype(int), atol=2)


def test_channels_may_be_first_or_reversed_and_the_picture_letterboxed(command, tmp_path):
    pixels = noise(1, 3, 3)
    model, path = identity(tmp_path, np.uint8, [1, 3, 3, 3]), picture(tmp_path / "in.png", pixels)
    flags = ["--fit=letterbox", "--padding=9"]
    boxed = np.pad(pixels, [(1, 1), (0, 0), (0, 0)], constant_values=9)
    np.testing.assert_array_equal(received(command, model, path, *flags)[0], boxed)
    result = received(command, model, path, *flags, "--channels=first", "--bgr")
    np.testing.assert_array_equal(result[0], boxed.transpose(2, 0, 1)[::-1])


def test_picture_keeps_its_size_where_the_input_is_open(command, tmp_path):
    path = picture(tmp_path / "in.png", noise(5, 7, 4)).rename(tmp_path / "no extension")
    result = received(command, identity(tmp_path, np.uint8, [-1, -1, -1, 3]), path)
    np.testing.assert_array_equal(result, noise(1, 5, 7, 4)[..., :3], strict=True)


@pytest.mark.parametrize("size", [(150, 100), (3000, 2000), (10, 2000), (2000, 20)])
def test_shrinking_averages_every_pixel(command, tmp_path, size):
    """Skipped pixels would leave noise, and a box that is too large would darken the ramp."""
    ramp = np.add.outer(np.linspace(0, 50, size[0]), np.linspace(0, 70, size[1]))
    path = picture(tmp_path / "in.pgm", ramp + noise(*size) // 2)
    result = received(command, identity(tmp_path, np.uint8, [1, 10, 10]), path)
    expected = Image.open(io.BytesIO(path.read_bytes())).resize((10, 10), Image.Resampling.BOX)
    np.testing.assert_allclose(result[0], np.asarray(expected), atol=6)


def test_wrong_picture_is_explained(command, tmp_path):
    path = picture(tmp_path / "in.png", noise(40, 40))

    def failure(shape, source, *flags):
        model = identity(tmp_path, np.uint8, shape)
        return failure_of(command, "run", model, "--input", source, *flags)

    assert 'is a picture, but input "x" is [1,1600]' in failure([1, 1600], path)
    assert "has 3 values, but the input has 1" in failure([1, 8, 8, 1], path, "--mean=1,2,3")
    assert "need a picture" in failure([1], write(tmp_path / "in.raw", b"x"), "--std=2")
    assert "cannot decode" in failure([1, 8, 8, 1], write(tmp_path / "in.jpg", b"text"))
    assert "a side must be" in failure([1, 8, 8], picture(tmp_path / "long.png", noise(1, 40_000)))


@pytest.mark.parametrize("name", ["in.png", "in.jpg", "in.bmp", "in.gif", "in.ppm", "in.tga"])
def test_truncated_picture_is_refused(command, tmp_path, name):
    model, path = (
        identity(tmp_path, np.uint8, [1, 8, 8, 3]),
        picture(tmp_path / name, noise(64, 64, 3)),
    )
    assert received(command, model, path).shape == (1, 8, 8, 3)
    write(path, path.read_bytes()[: path.stat().st_size * 2 // 3])
    assert "cannot decode" in failure_of(command, "run", model, "--input", path)
