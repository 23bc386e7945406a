"""What a call takes and refuses. NumPy gives the expected values."""

import array
import math
from decimal import Decimal
from functools import cache
from pathlib import Path

import numpy as np
import pytest

import csa

DTYPES = {
    "bool": np.bool_,
    "i8": np.int8,
    "i16": np.int16,
    "i32": np.int32,
    "i64": np.int64,
    "u8": np.uint8,
    "u16": np.uint16,
    "u32": np.uint32,
    "u64": np.uint64,
    "f32": np.float32,
    "f64": np.float64,
}


@cache
def identity(element, rank):
    """A kernel that gives its argument back: a scalar as its result, and an array as `x`."""
    if rank == 0:
        return csa.compile(f"fn main(x: {element}) -> {element} {{ x }}")
    sizes = ", ".join("_" * rank)
    return csa.compile(f"fn main(x: mut [{element}; {sizes}]) {{ let _ = x; }}")


def through(value, element, rank):
    run = identity(element, rank)(value)
    return run.arrays["x"] if rank else run.result


def assert_same(found, expected):
    assert (found.dtype, found.shape) == (expected.dtype, expected.shape)
    assert found.tobytes() == expected.tobytes()


@pytest.mark.parametrize("element", DTYPES)
def test_the_limits_of_each_type_come_back_unchanged(element):
    dtype = DTYPES[element]
    if element == "bool":
        limits = [False, True]
    elif element.startswith("f"):
        info = np.finfo(dtype)
        limits = [info.min, info.max, info.smallest_subnormal, -0.0, math.inf, math.nan]
    else:
        limits = [np.iinfo(dtype).min, np.iinfo(dtype).max]
    values = np.array(limits, dtype)
    for form in (
        values,
        values.tolist(),
        tuple(values),
        values.astype(values.dtype.newbyteorder()),
    ):
        assert_same(through(form, element, 1), values)
    for value in values:
        for form in (value, value.item(), np.array(value)):
            assert repr(through(form, element, 0)) == repr(value.item())


def unaligned(values):
    return np.frombuffer(b"\0" + values.tobytes(), values.dtype, offset=1).reshape(values.shape)


def field_of_records(values):
    records = np.zeros(values.shape, [("tag", "u1"), ("value", values.dtype)])
    records["value"] = values
    return records["value"]


@pytest.mark.parametrize("element", ["i32", "f64"])
@pytest.mark.parametrize(
    "view",
    [
        np.transpose,
        np.asfortranarray,
        unaligned,
        field_of_records,
        np.ma.masked_array,
        memoryview,
        list,
        lambda a: a.transpose(1, 2, 0),
        lambda a: a[1:, ::2, 1:3],
        lambda a: a[::-1, :, ::-2],
        lambda a: np.broadcast_to(a[0, :, :1], (5, 3, 4)),
        lambda a: a.astype(">i8").T,
        lambda a: a.astype(">f2"),
        lambda a: a[:, :0],
        lambda a: a[:0].T,
    ],
)
def test_the_layout_of_an_array_does_not_matter(view, element):
    value = view(np.arange(24, dtype=np.int32).reshape(2, 3, 4))
    assert_same(through(value, element, 3), np.array(value, DTYPES[element]))


@pytest.mark.parametrize(
    ("value", "element", "expected"),
    [
        (2.0, "i8", 2),
        (True, "i64", 1),
        (np.True_, "f32", 1.0),
        (1, "bool", True),
        (2**53 + 1, "i64", 2**53 + 1),
        (float(2**63 + 2**11), "u64", 2**63 + 2**11),
        (2**200, "f64", 2.0**200),
        (0.1, "f32", float(np.float32(0.1))),
        (1 + 2**-24, "f32", 1.0),
        (1 + 3 * 2**-24, "f32", 1 + 2**-22),
        (np.float32(0.1), "f64", float(np.float32(0.1))),
        (np.float16(1.5), "f32", 1.5),
        (Decimal("0.1"), "f64", 0.1),
        ("0xff", "u8", 255),
    ],
)
def test_a_scalar_is_exact_or_rounded_once(value, element, expected):
    assert repr(through(value, element, 0)) == repr(expected)


@pytest.mark.parametrize(
    ("value", "element", "rank", "expected"),
    [
        ([], "f32", 2, np.zeros((0, 0))),
        ([[], []], "f32", 2, np.zeros((2, 0))),
        (np.array([]), "i32", 2, np.zeros((0, 0))),
        (range(1, 7, 2), "u8", 1, [1, 3, 5]),
        ([2**64 - 1, 1.0, True], "u64", 1, [2**64 - 1, 1, 1]),
        ([(1, 2), np.array([3, 4])], "i16", 2, [[1, 2], [3, 4]]),
        ([[[[1, 2]]]], "i16", 4, [[[[1, 2]]]]),
        (array.array("h", [-1, 2]), "i64", 1, [-1, 2]),
        (np.frombuffer(b"\0\2", np.bool_), "bool", 1, [False, True]),
        (b"\0\xff", "u8", 1, [0, 255]),
        (bytearray(b"ab"), "u8", 1, [97, 98]),
        ("", "u8", 1, []),
        ("é", "u8", 1, [0xC3, 0xA9]),
        ("@a", "u8", 1, [64, 97]),
        ("zeros:3", "u8", 1, list(b"zeros:3")),
        ("zeros:2x3", "f32", 2, np.zeros((2, 3))),
    ],
)
def test_other_forms_of_an_array(value, element, rank, expected):
    assert_same(through(value, element, rank), np.array(expected, DTYPES[element]))


def test_a_path_is_a_file_to_read():
    np.save("a.npy", np.arange(3))
    assert through(Path("a.npy"), "f32", 1).tolist() == [0, 1, 2]


def list_that_holds_itself():
    items = []
    items += [items, items]
    return items


REFUSED = [
    (1.5, "i64", 0, "not-an-integer"),
    (math.nan, "i64", 0, "not-an-integer"),
    (np.array([1, 2.5]), "i32", 1, "not-an-integer"),
    (128, "i8", 0, "number-out-of-range"),
    (2, "bool", 0, "number-out-of-range"),
    (2**64, "u64", 0, "number-out-of-range"),
    (2.0**63, "i64", 0, "number-out-of-range"),
    (10**5000, "f64", 0, "number-out-of-range"),
    (1e39, "f32", 0, "number-out-of-range"),
    ([1, -1], "u32", 1, "number-out-of-range"),
    (np.array([256]), "u8", 1, "number-out-of-range"),
    (np.array([2**63], np.uint64), "i64", 1, "number-out-of-range"),
    (np.array([1e300]), "f32", 1, "number-out-of-range"),
    ("seven", "i64", 0, "bad-number"),
    (1, "i64", 1, "wrong-rank"),
    ([1], "i64", 0, "wrong-rank"),
    (np.ones(1), "f64", 0, "wrong-rank"),
    (np.ones((2, 2)), "f64", 1, "wrong-rank"),
    (list_that_holds_itself(), "f64", 4, "wrong-rank"),
    ([[1, 2], [3]], "i64", 2, "ragged-array"),
    (1j, "f64", 0, "unsupported-format"),
    (np.ones(2, complex), "f64", 1, "unsupported-format"),
    (np.array([1, 2], object), "i64", 1, "unsupported-format"),
    (np.array(["1"]), "i64", 1, "unsupported-format"),
    (np.zeros(2, "i4,f8"), "i64", 1, "unsupported-format"),
    (np.zeros(2, "datetime64[s]"), "i64", 1, "unsupported-format"),
    (np.ma.masked_array([1, 2], [False, True]), "i64", 1, "wrong-type"),
    ([1, np.ma.masked], "f64", 1, "wrong-type"),
    ([np.timedelta64(1, "ns")], "i64", 1, "wrong-type"),
    ([1, None], "f64", 1, "wrong-type"),
    (["1"], "i64", 1, "wrong-type"),
    (None, "f64", 0, "wrong-type"),
    ({1, 2}, "i64", 1, "wrong-type"),
    (b"ab", "i32", 1, "wrong-type"),
    ("\ud800", "u8", 1, "wrong-type"),
    (np.broadcast_to(0.0, (10**6, 10**6)), "f32", 2, "array-too-large"),
    (Path("absent.npy"), "f32", 1, "cannot-read"),
]


@pytest.mark.parametrize(("value", "element", "rank", "code"), REFUSED, ids=range(len(REFUSED)))
def test_what_cannot_be_converted_is_refused_by_name(value, element, rank, code):
    with pytest.raises(csa.ArgumentError, match="argument `x`") as caught:
        through(value, element, rank)
    assert caught.value.code == code


def test_an_array_that_is_rounded_gives_a_warning_at_the_caller():
    values = np.array([0.1, 0.5])
    with pytest.warns(csa.ArgumentWarning, match="1 of its numbers") as caught:
        assert_same(through(values, "f32", 1), values.astype(np.float32))
    assert [(it.filename, it.message.code) for it in caught] == [(__file__, "numbers-rounded")]


@pytest.fixture(scope="module")
def reverse():
    return csa.compile("""
        fn main(x: [i64; n], y: mut [i64; n], n: i64) -> i64 {
            for i in 0..n { y[i] = x[n - 1 - i]; }
            n
        }
    """)


def test_an_output_and_a_size_may_be_left_out(reverse):
    for run in (reverse([1, 2, 3]), reverse(n=3, x=[1, 2, 3]), reverse.evaluate([1, 2, 3])):
        assert run.result == 3
        assert {name: it.tolist() for name, it in run.arrays.items()} == {"y": [3, 2, 1]}


def test_an_array_may_be_given_twice_and_is_never_changed(reverse):
    values = np.arange(4)
    for call in (reverse, reverse.evaluate, reverse.profile):
        output = call(values, values).arrays["y"]
        assert output.tolist() == [3, 2, 1, 0]
        output[:] = 9
        assert values.tolist() == [0, 1, 2, 3]


def test_a_launched_run_has_its_own_copy(reverse):
    values = np.arange(3)
    run = reverse.launch(values)
    values[:] = 9
    assert run.finish().arrays["y"].tolist() == [2, 1, 0]


@pytest.mark.parametrize(
    ("positional", "named", "code"),
    [
        ((), {}, "missing-argument"),
        (([1],), {"z": 1}, "unknown-argument"),
        (([1],), {"x": [1]}, "duplicate-argument"),
        (([1], [1], 1, 1), {}, "wrong-argument-count"),
        (([1], [1, 2]), {}, "size-mismatch"),
    ],
)
def test_a_wrong_call(reverse, positional, named, code):
    for call in (reverse, reverse.evaluate):
        with pytest.raises(csa.ArgumentError) as caught:
            call(*positional, **named)
        assert caught.value.code == code


def test_a_parameter_may_have_any_name():
    kernel = csa.compile("fn main(named: i64, lambda: i64) -> i64 { named - lambda }")
    assert kernel(**{"named": 5, "lambda": 2}).result == 3


def test_results_may_be_nested():
    kernel = csa.compile("fn main(a: [u8]) -> (bool, (f32, [u8])) { (true, (0.5, a)) }")
    flag, (half, values) = kernel(b"\1\2").result
    assert (flag, half) == (True, 0.5)
    assert_same(values, np.array([1, 2], np.uint8))
    assert identity("u8", 1)(b"").result is None
