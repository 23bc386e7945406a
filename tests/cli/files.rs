//! Arguments from Matrix Market files, pictures, JSON files and files of raw bytes.

use pretty_assertions::assert_eq;
use serde_json::json;

use crate::Project;

const SYMMETRIC: &str = "%%MatrixMarket matrix coordinate real symmetric\n\
                         % a comment\n3 3 4\n3 1 2.5\n1 1 1\n3 1 0.5\n3 3 0\n";

#[test]
fn a_matrix_is_read_as_compressed_rows() {
    let project = Project::new(
        "fn main(n: i64, s: [i32], c: [u16], v: [f32]) -> (i64, [i32], [u16], [f32]) {
            (n, s, c, v)
        }",
    );
    let words = "n=@m.mtx:rows s=@m.mtx:indptr c=@m.mtx:indices v=@m.mtx:data";
    assert_eq!(
        project.write("m.mtx", SYMMETRIC).result(words),
        json!([3, [0, 2, 2, 4], [0, 2, 0, 2], [1.0, 3.0, 3.0, 0.0]])
    );
    project.write(
        "m.mtx",
        "%%MatrixMarket matrix array real general\n2 2\n0\n5\n6\n0\n",
    );
    assert_eq!(
        project.result(words),
        json!([2, [0, 1, 2], [1, 0], [6.0, 5.0]])
    );
    project.refuses(
        "s=@m.mtx:indprt",
        "unknown-member",
        &["m.mtx", "did you mean `indptr`"],
    );
}

#[test]
fn a_matrix_is_read_as_a_dense_array() {
    let project = Project::echo("[i64; _, _]");
    project.write(
        "m.mtx",
        "%%MatrixMarket matrix array integer skew-symmetric\n3 3\n1\n2\n9007199254740993\n",
    );
    assert_eq!(
        project.result("a=@m.mtx"),
        json!([
            [0, -1, -2],
            [1, 0, -9007199254740993i64],
            [2, 9007199254740993i64, 0]
        ])
    );
    let column = "%%MatrixMarket matrix coordinate pattern general\n3 1 1\n2 1\n";
    assert_eq!(
        Project::echo("[bool]")
            .write("v.MTX", column)
            .result("a=@v.MTX"),
        json!([false, true, false])
    );
}

#[test]
fn text_reads_the_same_however_it_is_saved() {
    let project = Project::echo("[f64; _, _]");
    let utf16: Vec<u8> = format!("\u{feff}{SYMMETRIC}")
        .encode_utf16()
        .flat_map(u16::to_le_bytes)
        .collect();
    let others = [
        SYMMETRIC.replace('\n', "\r\n\r\n"),
        SYMMETRIC.replace('\n', "\r"),
        SYMMETRIC.replace(' ', " \t"),
    ];
    for saved in others.map(String::into_bytes).into_iter().chain([utf16]) {
        assert_eq!(
            project.write("m.mtx", saved).result("a=@m.mtx"),
            json!([[1.0, 0.0, 3.0], [0.0, 0.0, 0.0], [3.0, 0.0, 0.0]])
        );
    }
}

#[test]
fn a_damaged_matrix_is_refused_with_its_line() {
    let project = Project::echo("[f64; _, _]");
    for (from, to, code, mention) in [
        ("2.5", "2,5", "bad-number", "line 4"),
        ("1 1 1", "1 4 1", "bad-data-file", "line 5"),
        ("1 1 1", "1 1 1 0", "bad-data-file", "line 5"),
        ("3 3 4", "3 3 3", "bad-data-file", "line 7"),
        ("3 3 4", "3 3 999999999999", "bad-data-file", "ends after 4"),
        ("3 3 4", "3 4 4", "bad-data-file", "square"),
        ("3 3 4", "99999999 99999999 4", "array-too-large", ":indptr"),
        ("real", "complex", "unsupported-format", "complex"),
    ] {
        project.write("m.mtx", SYMMETRIC.replace(from, to)).refuses(
            "a=@m.mtx",
            code,
            &["`a`", "m.mtx", mention],
        );
    }
}

#[test]
fn pgm_samples_keep_their_values() {
    let project = Project::echo("[u16; _, _]");
    assert_eq!(
        project
            .write("a.pgm", "P2 # plain\n2 1\n15\n3 15")
            .result("a=@a.pgm"),
        json!([[3, 15]])
    );
    assert_eq!(
        project
            .write("a.pgm", "P5\n1 2\n255\n\n#")
            .result("a=@a.pgm"),
        json!([[10], [35]])
    );
    assert_eq!(
        project
            .write("a.pgm", b"P5 1 1 65535 \x01\x02")
            .result("a=@a.pgm"),
        json!([[258]])
    );
    for damaged in [
        "P5 4000000000 4000000000 255 x",
        "P2 4000000000 4000000000 255 1",
        "P2 1 1 9 10",
        "P2 1 1 9 1 1",
        "P6",
    ] {
        project
            .write("a.pgm", damaged)
            .refuses("a=@a.pgm", "bad-data-file", &["a.pgm"]);
    }
}

/// Encodes an RGB picture. With no samples, the result is a header with no image data.
fn colour_png(width: u32, height: u32, samples: &[u8]) -> Vec<u8> {
    let mut bytes = Vec::new();
    let mut encoder = png::Encoder::new(&mut bytes, width, height);
    encoder.set_color(png::ColorType::Rgb);
    let mut writer = encoder.write_header().unwrap();
    let written = writer.write_image_data(samples);
    assert_eq!(written.is_ok(), !samples.is_empty());
    drop(writer);
    bytes
}

#[test]
fn a_colour_picture_gives_its_channels_or_its_brightness() {
    let picture = colour_png(2, 1, &[255, 0, 0, 9, 9, 9]);
    assert_eq!(
        Project::echo("[u8; _, _, _]")
            .write("a.png", &picture)
            .result("a=@a.png"),
        json!([[[255, 0, 0], [9, 9, 9]]])
    );
    let project = Project::echo("[u8; _, _]");
    let answer = project.write("a.png", &picture).eval("a=@a.png", "ok");
    assert_eq!(answer["result"], json!([[76, 9]]));
    assert_eq!(answer["diagnostics"][0]["code"], "picture-made-grey");
    project
        .write("a.png", &picture[..45])
        .refuses("a=@a.png", "bad-data-file", &["a.png"]);
    project
        .write("a.png", colour_png(30_000, 30_000, &[]))
        .refuses("a=@a.png", "bad-data-file", &["30000 × 30000"]);
}

#[test]
fn other_files_are_bytes_unless_their_format_holds_arrays() {
    let project = Project::echo("[u8]");
    assert_eq!(
        project.write("a.bin", [0, 255]).result("a=@a.bin"),
        json!([0, 255])
    );
    assert_eq!(
        project
            .write("a.json", r#"{"x": [1], "y": [2]}"#)
            .result("a=@a.json:y"),
        json!([2])
    );
    project.refuses("a=@a.json", "wrong-rank", &["`x` and `y`"]);
    project
        .write("a.npy", "?")
        .refuses("a=@a.npy", "bad-data-file", &["a.npy"]);
    project.refuses("a=@absent.bin", "cannot-read", &["absent.bin"]);
    project.refuses("a=a.bin", "wrong-rank", &["@a.bin"]);
    project.refuses("a=absent.json:x", "wrong-rank", &["@absent.json:x"]);
    Project::echo("[i32]")
        .write("a.bin", [0; 4])
        .refuses("a=@a.bin", "wrong-type", &["[u8]"]);
}
