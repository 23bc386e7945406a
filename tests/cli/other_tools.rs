//! Files as pandas, R, NumPy, SciPy, NetworkX and compressors write them.

use std::io::Write;

use flate2::Compression;
use flate2::write::GzEncoder;
use pretty_assertions::assert_eq;
use serde_json::{Value, json};

use crate::Project;
use crate::numpy::{npy, npz};

/// Asserts that the argument gives `expected`, with no warning.
#[track_caller]
fn reads(project: &Project, words: &str, expected: &Value) {
    let answer = project.eval(words, "ok");
    assert_eq!(&answer["result"], expected, "{words}");
    assert_eq!(answer["diagnostics"], json!([]), "{words}");
}

/// Asserts that the argument gives `expected`, with one warning that has `mention` in it.
#[track_caller]
fn warns(project: &Project, words: &str, expected: &Value, mention: &str) {
    let answer = project.eval(words, "ok");
    assert_eq!(&answer["result"], expected, "{words}");
    let warnings = &answer["diagnostics"];
    assert_eq!(warnings.as_array().unwrap().len(), 1, "{warnings}");
    assert!(warnings.to_string().contains(mention), "{warnings}");
}

#[test]
fn row_names_are_left_out() {
    let matrix = Project::echo("[f64; _, _]");
    let vector = Project::echo("[f64]");
    for (saved, last_column) in [
        (",x,y\n0,1.5,2.5\n1,3.5,4.5\n", "y"),
        (",0,1\n0,1.5,2.5\n1,3.5,4.5\n", "1"),
        ("\tx\ty\n0\t1.5\t2.5\n1\t3.5\t4.5\n", "y"),
        (",x,y\n2024-01-01,1.5,2.5\n2024-01-02,3.5,4.5\n", "y"),
        ("\"\",\"x\",\"y\"\n\"1\",1.5,2.5\n\"2\",3.5,4.5\n", "y"),
        ("\"\";\"x\";\"y\"\n\"1\";1,5;2,5\n\"2\";3,5;4,5\n", "y"),
        ("\"x\" \"y\"\n\"7\" 1.5 2.5\n\"3\" 3.5 4.5\n", "y"),
        ("\"x\" \"y\"\n\"a b\" 1.5 2.5\n\"c\" 3.5 4.5\n", "y"),
        ("\"x\",\"y\"\n\"1\",1.5,2.5\n\"2\",3.5,4.5\n", "y"),
        ("x\ty\n1\t1.5\t2.5\n2\t3.5\t4.5\n", "y"),
        ("V1 V2\n1 1.5 2.5\n2 3.5 4.5\n", "V2"),
    ] {
        matrix.write("t.csv", saved);
        reads(&matrix, "a=@t.csv", &json!([[1.5, 2.5], [3.5, 4.5]]));
        vector.write("t.csv", saved);
        let words = format!("a=@t.csv:{last_column}");
        reads(&vector, &words, &json!([2.5, 4.5]));
    }
    vector.write("t.csv", ",0\n0,1.5\n1,2.5\n");
    reads(&vector, "a=@t.csv", &json!([1.5, 2.5]));
}

#[test]
fn what_may_be_row_names_is_told() {
    let project = Project::echo("[i64; _, _]");
    let without = json!([[5, 6], [7, 8]]);
    let with = json!([[1, 5, 6], [2, 7, 8]]);
    for (saved, expected) in [
        (",x,y\n9,5,6\n4,7,8\n", &without),
        (" x y\n0 5 6\n1 7 8\n", &without),
        ("My data\n1 5 6\n2 7 8\n", &with),
        ("\"1\" 5 6\n\"2\" 7 8\n", &with),
    ] {
        let project = project.write("t.txt", saved);
        warns(project, "a=@t.txt", expected, "row names");
    }
}

#[test]
fn a_first_row_that_counts_the_columns_is_told() {
    let project = Project::echo("[f64]");
    project.write("t.csv", "0\n1.5\n2.5\n");
    warns(&project, "a=@t.csv", &json!([0.0, 1.5, 2.5]), "pandas");
    reads(&project, "a=@t.csv:0", &json!([1.5, 2.5]));

    let project = Project::echo("[i64; _, _]");
    let both_rows = json!([[0, 1, 2], [5, 6, 7]]);
    project.write("t.csv", "0,1,2\n5,6,7\n");
    warns(&project, "a=@t.csv", &both_rows, "pandas");
    project.write("t.csv", "# data\n0,1,2\n5,6,7\n");
    reads(&project, "a=@t.csv", &both_rows);
    project.write("t.txt", "0 1 2\n5 6 7\n");
    reads(&project, "a=@t.txt", &both_rows);
}

#[test]
fn no_missing_value_is_dropped_in_silence() {
    let project = Project::echo("[i64; _, _]");
    let square = json!([[1, 2], [3, 4]]);
    let column = json!([[1], [3]]);
    for (saved, part, expected, mention) in [
        ("x,y\n,\n1,2\n3,4\n", "", &square, "line 2"),
        ("x,y\n1,2\n,\n3,4\n", ":x", &column, "line 3"),
        ("x\ty\n1\t2\n3\t4\n\t\n", "", &square, "line 4"),
        (",\n1,2\n3,4\n", "", &square, "line 1"),
        ("\"x\"\n1\n\n3\n", "", &column, "line 3"),
        (",1\n,3\n", "", &column, "first column"),
        ("1,2,,\n3,4,,\n", "", &square, "last column"),
        ("1,2,\"\"\n3,4,\"\"\n", "", &square, "last column"),
        ("id,x\nabc,\n7,1\n8,3\n", ":x", &column, "line 2"),
    ] {
        project.write("t.csv", saved);
        warns(&project, &format!("a=@t.csv{part}"), expected, mention);
    }
    for (saved, place) in [
        ("x\n\"\"\n1\n", "line 2"),
        ("x\n1\n\"\"", "line 3"),
        ("1,\n2,3\n", "line 1, column 2"),
        ("\"x\"\t\"y\"\n\"1\"\t5\t\n\"2\"\t6\t\n", "line 2, column 3"),
        (",5\n2,3\n", "line 1, column 1"),
        (",x,y\n0,1,2\n1,,\n", "line 3, column 2"),
        ("\"x\" \"y\"\n\"1\" NA 2\n\"2\" 3 4\n", "line 2, column 2"),
    ] {
        project.write("t.csv", saved);
        project.refuses("a=@t.csv", "bad-number", &[place, "missing"]);
    }
    reads(project.write("t.csv", "1,2,\n3,4,\n"), "a=@t.csv", &square);
}

#[test]
fn a_label_may_start_with_a_hash() {
    let project = Project::echo("[i64]");
    for saved in [
        "id,v\n100,1\n#101,2\n102,3\n",
        "id,v\n#100,1\n101,2\n102,3\n",
        "id,v\ntea,1\njam,2\n# of eggs,3\n",
        "#id,v\n#a,1\n#b,2\n#c,3\n",
        "id,note,v\n1,a,1\n#2,\"b,c\",2\n3,d,3\n",
    ] {
        let read = project.write("t.csv", saved).result("a=@t.csv:v");
        assert_eq!(read, json!([1, 2, 3]), "{saved}");
    }
    project.write("t.csv", "id,v\n100,1\n#101,2\n");
    warns(&project, "a=@t.csv:id", &json!([100]), "line 3");
    project.write("t.csv", "id,v\n100,1\n#101,\n");
    let answer = project.eval("a=@t.csv:v", "error");
    assert!(answer.to_string().contains("line 3, column 2"), "{answer}");
}

#[test]
fn headers_remarks_and_lists_in_cells_do_not_hide_a_column() {
    let project = Project::echo("[i64]");
    for saved in [
        "# u,v\n9 1\n9 2\n# end 5\n",
        "# u, v\n9 1\n9 2\n",
        "% u v\n9 1\n9 2\n",
        "u,v\n9,1  # first, of 2\n9,2\n",
        "tags,v\n10;20;30,1\n40;50;60,2\n",
    ] {
        reads(project.write("t.dat", saved), "a=@t.dat:v", &json!([1, 2]));
    }
    project.write("t.txt", "1 # first\n2\n");
    reads(&project, "a=@t.txt", &json!([1, 2]));
}

#[test]
fn prose_is_not_read_as_a_table_in_silence() {
    let note = "Shopping\nmilk and bread\n\n12\n";
    let project = Project::echo("[f64]");
    let project = project.write("t.txt", note);
    warns(project, "a=@t.txt", &json!([12.0]), "words are skipped");

    let project = Project::echo("[u8]");
    project.write("t.txt", note);
    warns(&project, "a=@t.txt", &json!(note.as_bytes()), ":bytes");
    project.write("t.txt", "Room\n12\n");
    warns(&project, "a=@t.txt", &json!([12]), ":bytes");
}

#[test]
fn the_part_bytes_is_the_file_unless_it_has_such_a_part() {
    let project = Project::echo("[u8]");
    for (file, saved) in [
        ("a.txt", "42"),
        ("a.txt", "it has 3 bytes\r\nor 4\r\n"),
        ("a.csv", "x,y\n1,2\n"),
        ("a.json", "[1]"),
        ("a.npy", "?"),
        ("a", ""),
    ] {
        let words = format!("a=@{file}:bytes");
        reads(project.write(file, saved), &words, &json!(saved.as_bytes()));
    }
    project.write("a.csv", "name,bytes\nx,7\n");
    project.write("a.json", r#"{"bytes": [7]}"#);
    let member = npy("|u1", "False", "(1,)", &[7]);
    project.write("a.npz", npz(&[("bytes.npy", &member)]));
    for file in ["a.csv", "a.json", "a.npz"] {
        reads(&project, &format!("a=@{file}:bytes"), &json!([7]));
    }
    let project = Project::echo("[i64]");
    project.write("a.txt", "42");
    project.refuses("a=@a.txt:bytes", "wrong-type", &["[u8]"]);
}

fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::default());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

#[test]
fn gzip_is_read_and_other_compressors_are_named() {
    let project = Project::echo("[i64; _, _]");
    let matrix = b"%%MatrixMarket matrix array integer general\n1 2\n5\n6\n";
    for (file, saved) in [
        ("a.mtx.gz", &matrix[..]),
        ("a.CSV.GZ", b"x,y\n5,6\n"),
        ("a.json.gz", b"[[5, 6]]"),
        ("a.npy.gz", &npy("|u1", "False", "(1, 2)", &[5, 6])),
        ("a.pgm.gz", b"P2 2 1 9 5 6"),
        ("a.gz", b"5 6\n"),
    ] {
        project.write(file, gzip(saved));
        reads(&project, &format!("a=@{file}"), &json!([[5, 6]]));
    }
    project.write("a.mtx.gz", &gzip(matrix)[..30]);
    project.refuses("a=@a.mtx.gz", "bad-data-file", &["compressed"]);

    let tar = gzip(&[&[0; 257][..], b"ustar\0"].concat());
    for (file, saved, name) in [
        ("a.mtx.bz2", &b"BZh91AY&SY"[..], "bzip2"),
        ("a.mtx.xz", b"\xfd7zXZ\0", "xz"),
        ("a.csv.zst", b"\x28\xb5\x2f\xfd", "Zstandard"),
        ("a.csv.zip", b"PK\x03\x04", "zip"),
        ("a.tar.gz", &tar, "tar"),
    ] {
        project.write(file, saved);
        project.refuses(&format!("a=@{file}:x"), "unsupported-format", &[name]);
    }

    let project = Project::echo("[u8]");
    let packed = gzip(b"1 2");
    project.write("a.txt.gz", &packed);
    warns(&project, "a=@a.txt.gz", &json!(packed), "compressed");
    reads(&project, "a=@a.txt.gz:bytes", &json!(packed));
}

/// Builds the archive of a 2 × 3 matrix, as `scipy.sparse.save_npz` does.
fn sparse(format: &str, data_shape: &str, members: &[(&str, &[i8])]) -> Vec<u8> {
    let mut files = vec![
        ("format.npy", npy("|S3", "False", "()", format.as_bytes())),
        ("shape.npy", npy("|i1", "False", "(2,)", &[2, 3])),
    ];
    for &(name, numbers) in members {
        let shape = match name {
            "data.npy" => data_shape.to_owned(),
            _ => format!("({},)", numbers.len()),
        };
        let bytes: Vec<u8> = numbers.iter().map(|&number| number as u8).collect();
        files.push((name, npy("|i1", "False", &shape, &bytes)));
    }
    let files: Vec<(&str, &[u8])> = files.iter().map(|(name, it)| (*name, &it[..])).collect();
    npz(&files)
}

fn compressed(format: &str, shape: &str, [indptr, indices, data]: [&[i8]; 3]) -> Vec<u8> {
    let members = [
        ("indptr.npy", indptr),
        ("indices.npy", indices),
        ("data.npy", data),
    ];
    sparse(format, shape, &members)
}

#[test]
fn every_layout_of_scipy_gives_the_same_compressed_rows() {
    let project = Project::new(
        "fn main(n: i64, s: [i32], c: [i32], v: [f64], m: [i64; _, _])
            -> (i64, [i32], [i32], [f64], [i64; _, _]) { (n, s, c, v, m) }",
    );
    let words = "n=@m.npz:cols s=@m.npz:indptr c=@m.npz:indices v=@m.npz:data m=@m.npz";
    let dense = [[0, 5, 6], [7, 0, 0]];
    let expected = json!([3, [0, 2, 3], [1, 2, 0], [5.0, 6.0, 7.0], dense]);

    let csr = compressed("csr", "(3,)", [&[0, 2, 3], &[1, 2, 0], &[5, 6, 7]]);
    let coo: [(_, &[i8]); 3] = [
        ("row.npy", &[1, 0, 0, 0]),
        ("col.npy", &[0, 2, 1, 2]),
        ("data.npy", &[7, 2, 5, 4]),
    ];
    let coo = sparse("coo", "(4,)", &coo);
    let dia: [(_, &[i8]); 2] = [
        ("offsets.npy", &[-1, 1, 2]),
        ("data.npy", &[7, 9, 9, 9, 5, 0, 9, 9, 6]),
    ];
    for saved in [&csr, &coo, &sparse("dia", "(3, 3)", &dia)] {
        reads(project.write("m.npz", saved), words, &expected);
    }

    let bsr = compressed("bsr", "(1, 2, 3)", [&[0, 1], &[0], &[0, 5, 6, 7, 0, 0]]);
    let values = [0.0, 5.0, 6.0, 7.0, 0.0, 0.0];
    let whole_block = json!([3, [0, 3, 6], [0, 1, 2, 0, 1, 2], values, dense]);
    warns(project.write("m.npz", bsr), words, &whole_block, "BSR");
    let csc = compressed("csc", "(3,)", [&[0, 1, 2, 3], &[1, 0, 0], &[7, 5, 6]]);
    warns(project.write("m.npz", &csc), words, &expected, "CSC");

    let project = Project::echo("[i64]");
    project.write("csc.npz", csc).write("coo.npz", coo);
    reads(&project, "a=@csc.npz:indices.npy", &json!([1, 0, 0]));
    reads(&project, "a=@coo.npz:row", &json!([0, 0, 1]));
}

#[test]
fn a_damaged_sparse_matrix_is_refused() {
    let project = Project::echo("[i64; _, _]");
    let cases: [([&[i8]; 3], &str); 4] = [
        ([&[0, 1, 2, 3], &[1, 2, 0], &[7, 5, 6]], "outside"),
        ([&[0, 1, 2, 3], &[1, -1, 0], &[7, 5, 6]], "outside"),
        ([&[0, 9, 2, 3], &[1, 0, 0], &[7, 5, 6]], "indptr"),
        ([&[0, 1, 2, 2], &[1, 0], &[7, 5, 6]], "differ in length"),
    ];
    for (members, mention) in cases {
        project.write("m.npz", compressed("csc", "(3,)", members));
        project.refuses("a=@m.npz", "bad-data-file", &[mention]);
    }
}

const WEIGHTED_EDGES: [&str; 3] = [
    "0 1 2.5\n1 2\n",
    "0 1 {'weight': 2.5}\n1 2 {}\n",
    "0,1,{'weight': np.float64(2.5)}\n1,2,{'weight': 1}\n",
];

#[test]
fn an_edge_list_is_a_table_with_a_row_for_each_edge() {
    let project = Project::echo("[f64; _, _]");
    let edges = json!([[0.0, 1.0, 2.5], [1.0, 2.0, 1.0]]);
    for saved in WEIGHTED_EDGES {
        reads(project.write("g.edges", saved), "a=@g.edges", &edges);
        reads(&project, "a=@g.edges:target", &json!([[1.0], [2.0]]));
    }
    project.write("g.txt", "0 1 {}\n1 2 {}\n");
    reads(&project, "a=@g.txt", &json!([[0.0, 1.0], [1.0, 2.0]]));

    let coloured = "0 1 {'colour': 'a: b, #c}', 'weight': 2.5}\n1 2 {'size': 4}\n";
    warns(project.write("g.txt", coloured), "a=@g.txt", &edges, "size");
    project.refuses("a=@g.txt:size", "bad-data-file", &["line 1", "`size`"]);
}

#[test]
fn a_network_is_read_from_an_edge_list_with_weights() {
    let project = Project::echo("i64");
    let headed = "source,target,weight\n0,1,2\n1,2,7\n";
    for saved in WEIGHTED_EDGES.into_iter().chain([headed]) {
        let route = project
            .write("g.edges", saved)
            .json("net route file:g.edges 0 2");
        assert_eq!(route["path"], json!([0, 1, 2]), "{saved}");
    }
}

#[test]
fn json_may_have_comments_and_a_markdown_fence() {
    let project = Project::echo("[i64]");
    for (saved, part) in [
        ("// sizes\n[1, /* and */ 2]\n", ""),
        ("```json\n[1, 2]\n```\n", ""),
        ("```json\n// sizes\n{\"a\": // two\n [1, 2]}\n```\n", ":a"),
    ] {
        project.write("a.json", saved);
        reads(&project, &format!("a=@a.json{part}"), &json!([1, 2]));
    }
    project.write("a.json", "Here it is:\n[1, 2]\n");
    project.refuses("a=@a.json", "bad-value", &["line 1", "Here it is"]);
}
