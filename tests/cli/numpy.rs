//! Reading and writing NumPy's `.npy` and `.npz` files.

use std::io::Write;

use pretty_assertions::assert_eq;
use rawzip::{CompressionMethod, ZipArchiveWriter};
use serde_json::json;

use crate::Project;

/// Builds a `.npy` file as `numpy.save` does, with a header text of 118 (0x76) bytes.
pub fn npy(descr: &str, fortran: &str, shape: &str, data: &[u8]) -> Vec<u8> {
    let header = format!("{{'descr': '{descr}', 'fortran_order': {fortran}, 'shape': {shape}, }}");
    [
        b"\x93NUMPY\x01\0\x76\0",
        format!("{header:117}\n").as_bytes(),
        data,
    ]
    .concat()
}

/// Builds an archive with no compression, as `numpy.savez` does.
pub fn npz(members: &[(&str, &[u8])]) -> Vec<u8> {
    let mut archive = ZipArchiveWriter::new(Vec::new());
    for &(name, bytes) in members {
        let (mut entry, counter) = archive
            .new_file(name)
            .compression_method(CompressionMethod::STORE)
            .start()
            .unwrap();
        let mut writer = counter.wrap(&mut entry);
        writer.write_all(bytes).unwrap();
        let (_, descriptor) = writer.finish().unwrap();
        entry.finish(descriptor).unwrap();
    }
    archive.finish().unwrap()
}

#[test]
fn any_order_and_type_gives_the_same_numbers() {
    let project = Project::echo("[i32; _, _]");
    for (descr, fortran, data) in [
        (
            "<i4",
            "False",
            [1i32, 2, -3, 4, 5, 6].map(i32::to_le_bytes).concat(),
        ),
        (
            ">i2",
            "True",
            [1i16, 4, 2, 5, -3, 6].map(i16::to_be_bytes).concat(),
        ),
        (
            ">f8",
            "False",
            [1.0, 2.0, -3.0, 4.0, 5.0, 6.0]
                .map(f64::to_be_bytes)
                .concat(),
        ),
        (
            "<f2",
            "False",
            [0x3c00, 0x4000, 0xc200, 0x4400, 0x4500, 0x4600]
                .map(u16::to_le_bytes)
                .concat(),
        ),
    ] {
        project.write("a.npy", npy(descr, fortran, "(2, 3)", &data));
        assert_eq!(
            project.result("a=@a.npy"),
            json!([[1, 2, -3], [4, 5, 6]]),
            "{descr}"
        );
    }
}

#[test]
fn a_wrong_value_shape_or_length_is_refused() {
    let project = Project::echo("[u8]");
    for (descr, shape, data, code, mention) in [
        (
            "<i2",
            "(2,)",
            &[1, 0, 0, 1][..],
            "number-out-of-range",
            "at [1]: 256",
        ),
        (
            "<f4",
            "(1,)",
            &1.5f32.to_le_bytes(),
            "not-an-integer",
            "1.5",
        ),
        ("|u1", "(1, 1)", &[1], "wrong-rank", "1 × 1"),
        ("|u1", "(3,)", &[1], "bad-data-file", "cut short"),
        ("|u1", "(1,)", &[1, 2], "bad-data-file", "2 bytes"),
        (
            "<f8",
            "(99999999999, 99999999999)",
            &[1],
            "bad-data-file",
            "99999999999",
        ),
        ("|u1", "(-1,)", &[1], "bad-data-file", "shape"),
        ("<c8", "(1,)", &[0; 8], "unsupported-format", "complex"),
    ] {
        project
            .write("a.npy", npy(descr, "False", shape, data))
            .refuses("a=@a.npy", code, &["a.npy", mention]);
    }
}

#[test]
fn rounding_gives_a_warning() {
    let project = Project::echo("f32");
    let answer = project
        .write("a.npy", npy("<i4", "False", "()", &[1, 0, 0, 1]))
        .eval("a=@a.npy", "ok");
    assert_eq!(answer["result"], json!(16777216.0));
    assert_eq!(answer["diagnostics"][0]["code"], "numbers-rounded");
}

#[test]
fn half_precision_floats_widen_exactly() {
    // The smallest subnormal, the largest finite value, minus infinity and a NaN.
    let data = [0x0001, 0x7bff, 0xfc00, 0x7e00]
        .map(u16::to_le_bytes)
        .concat();
    let project = Project::echo("[f64]");
    project.write("a.npy", npy("<f2", "False", "(4,)", &data));
    let expected = json!([1.0 / f64::from(1 << 24), 65504.0, "-inf", "nan"]);
    assert_eq!(project.result("a=@a.npy"), expected);
}

#[test]
fn an_archive_gives_its_members_by_name() {
    let project = Project::new("fn main(k: i64, v: [i64]) -> i64 { k * v[1] }");
    let k = npy("|u1", "False", "()", &[3]);
    let v = npy("|u1", "False", "(2,)", &[4, 5]);
    project
        .write("a.npz", npz(&[("k.npy", &k), ("v.npy", &v)]))
        .write("v.npz", npz(&[("arr_0.npy", &v)]));
    assert_eq!(project.result("--args a.npz"), json!(15));
    assert_eq!(project.result("--args a.npz k=2"), json!(10));
    assert_eq!(project.result("k=@a.npz:k v=@v.npz"), json!(15));
    project.refuses("k=1 v=@a.npz", "unknown-member", &["`k` and `v`"]);
    project.refuses("k=1 --args v.npz", "unknown-argument", &["arr_0"]);
}

#[test]
fn an_archive_that_is_damaged_or_claims_too_much_is_refused() {
    let project = Project::echo("[u8]");
    let sound = npz(&[("a.npy", &npy("|u1", "False", "(4,)", b"data"))]);
    let find = |bytes: &[u8]| sound.windows(4).position(|window| window == bytes).unwrap();
    // The member's uncompressed size is at offset 24 of its entry in the central directory.
    let size_in_directory = find(b"PK\x01\x02") + 24;
    for (at, mention) in [
        (find(b"data"), "checksum"),
        (size_in_directory + 3, "cannot hold"),
    ] {
        let mut damaged = sound.clone();
        damaged[at] = 0x7f;
        project
            .write("a.npz", damaged)
            .refuses("a=@a.npz", "bad-data-file", &["a.npz", mention]);
    }
    project
        .write("a.npz", &sound[..100])
        .refuses("a=@a.npz", "bad-data-file", &["zip"]);
}

#[test]
fn outputs_are_written_as_numpy_would_and_may_share_an_archive() {
    let project = Project::new("fn main(a: mut [i16]) -> (bool, i16) { (true, a[0]) }");
    project.eval(
        "a=[1,-2] --out a=a.npy --out result.0=b.npy --out a=all.npz --out result=./all.npz",
        "ok",
    );
    assert_eq!(
        project.read("a.npy"),
        npy("<i2", "False", "(2,)", &[1, 0, 0xfe, 0xff])
    );
    assert_eq!(project.read("b.npy"), npy("|b1", "False", "()", &[1]));
    project.refuses(
        "a=[1] --out result=r.npy",
        "unsupported-format",
        &["result.0"],
    );
    project.write(
        "p.csa",
        "fn main(a: [i64], b: i64) -> ([i64], i64) { (a, b) }",
    );
    assert_eq!(
        project.result("a=@all.npz:a b=@all.npz:result.1"),
        json!([[1, -2], 1])
    );
}
