//! Reading and writing tables: `.csv`, `.tsv` and `.txt`.

use pretty_assertions::assert_eq;
use serde_json::json;

use crate::{Project, text};

#[test]
fn a_table_reads_the_same_however_it_is_saved() {
    let project = Project::echo("[f64; _, _]");
    let utf16 = "\u{feff}0.5\t-7\r\n1250.5\t3\r\n"
        .encode_utf16()
        .flat_map(u16::to_be_bytes)
        .collect();
    let saved = [
        "0.5,-7\n1250.5,3",
        "\u{feff}x,y\r\n\r\n \"0.5\" , \u{2212}7,\r\n,,\r\n1.2505E+03,+3,\r\n",
        "x;y\n0,5;-7\n1.250,5;3\n",
        "sep=;\n0,5;-7\n1\u{a0}250,5;3\n",
        "0.5,-7\n\"1,250.5\",3\n",
        "# x y\n  0.5   -7\n# a remark\n1250.5\t3\n",
        "0,5 -7\n1250,5 3\n",
        "2024 in figures\nRows,2\n\nx,y\n-,$\n0.5,-7\n1250.5,3\n",
        ",x,y\n,0.5,-7\n,1250.5,3\n",
        "```csv\n0.5|-7\n1250.5|3\n```\n",
    ];
    for bytes in saved.map(Vec::from).into_iter().chain([utf16]) {
        let answer = project.write("t.csv", &bytes).eval("a=@t.csv", "ok");
        let shown = String::from_utf8_lossy(&bytes);
        assert_eq!(
            answer["result"],
            json!([[0.5, -7.0], [1250.5, 3.0]]),
            "{shown}"
        );
        assert_eq!(answer["diagnostics"], json!([]), "{shown}");
    }
}

#[test]
fn a_vector_is_a_row_a_column_or_a_named_column() {
    let project = Project::echo("[f64]");
    for (saved, part) in [
        (&b"1.5,2"[..], ""),
        (b"unit price\n1.5\n2\n", ""),
        (b"price\n1,5\n2\n", ""),
        (b"Report\n\"\"\nprice\n1.5\n2\n", ""),
        (
            b"item, Price \n\"tea,\n\"\"green\"\"\",1.5\n5\" nail,2\n",
            ":price",
        ),
        (b"price\nitem,price\n,EUR\ntea,1.5\njam,2\n", ":price"),
        (b"sizes;price\n1,2,3;1,5\n4,5,6;2\n", ":price"),
        (b"# x y\n0 1.5\n1 2\n", ":y"),
        (b"Y,y\n0,1.5\n1,2\n", ":y"),
        ("n;höhe\n0;1,5\n1;2\n".as_bytes(), ":höhe"),
    ] {
        let read = project
            .write("t.csv", saved)
            .result(&format!("a=@t.csv{part}"));
        assert_eq!(
            read,
            json!([1.5, 2.0]),
            "{}",
            String::from_utf8_lossy(saved)
        );
    }
    project.write("t.csv", "item,price\ntea,1\n").refuses(
        "a=@t.csv:prise",
        "unknown-member",
        &["mean `price`"],
    );
    project.refuses("a=@t.csv", "bad-number", &["`item` and `price`"]);
    project
        .write("t.csv", "1,2\n3,4\n")
        .refuses("a=@t.csv", "wrong-rank", &["2 × 2"]);
    project.write("t.csv", "1,2\n3\n").refuses(
        "a=@t.csv",
        "ragged-array",
        &["line 2", "decimal marks"],
    );
}

#[test]
fn a_typo_or_an_ambiguity_is_refused_with_its_line() {
    let project = Project::echo("[f64; _, _]");
    for (saved, part, code, place) in [
        ("1,2\n\n3\n", "", "ragged-array", "line 3"),
        ("1,2\n3,\n", "", "bad-number", "line 2, column 2"),
        ("x,y\n1,\n3,\n", "", "bad-number", "line 2, column 2"),
        ("1,2x\n3,4\n", "", "bad-number", "line 1, column 2"),
        ("2x\n3\n", "", "bad-number", "line 1"),
        ("#N/A,1\n2,3\n", "", "bad-number", "line 1"),
        ("x\nn/a\n1\n", "", "bad-number", "line 2"),
        ("x\nabout 2\n1\n", "", "bad-number", "line 2"),
        ("x\n1\n\"\"\n2\n", "", "bad-number", "line 3"),
        ("1,234;5\n", "", "ambiguous-table", "line 1"),
        ("1,5;2\n2.5;3\n", "", "ambiguous-table", "line 2"),
        ("x,y\n1,5,2,5\n", "", "ambiguous-table", "line 2"),
        ("x,x\n1,2\n", ":x", "ambiguous-table", "line 1"),
        ("n,x\ntea,1,5\njam,2\n", ":x", "ragged-array", "line 2"),
        ("n,x\ntea,unknown\njam,2\n", ":x", "bad-number", "line 2"),
        ("n,x\n\"a\nb\",1\nc,d\n", ":x", "bad-number", "line 4"),
        ("x,y\n", "", "bad-data-file", "no rows"),
    ] {
        project
            .write("t.csv", saved)
            .refuses(&format!("a=@t.csv{part}"), code, &["t.csv", place]);
    }
}

#[test]
fn a_guess_comes_with_a_warning() {
    let project = Project::echo("[f64; _, _]");
    for saved in ["1.234;5\n", ",x\n7,5\n", "x\n1,5\n2,5\n", "x\nunknown\n1\n"] {
        assert_eq!(
            project.write("t.csv", saved).eval("a=@t.csv", "ok")["diagnostics"][0]["code"],
            "doubtful-table"
        );
    }
    let project = Project::echo("[u8]");
    assert_eq!(
        project.write("t.txt", "1 2\n").result("a=@t.txt"),
        json!([1, 2])
    );
    let answer = project.write("t.txt", "hi\n").eval("a=@t.txt", "ok");
    assert_eq!(answer["result"], json!(b"hi\n"));
    assert_eq!(answer["diagnostics"][0]["code"], "doubtful-table");
}

#[test]
fn tables_and_matrices_are_written_as_text() {
    let project = Project::echo("[f64; _, _]");
    for (file, expected) in [
        ("o.csv", "0.1,-inf\n1e300,nan\n"),
        ("o.tsv", "0.1\t-inf\n1e300\tnan\n"),
        ("o.txt", "0.1 -inf\n1e300 nan\n"),
        (
            "o.mtx",
            "%%MatrixMarket matrix array real general\n2 2\n0.1\n1e300\n-inf\nnan\n",
        ),
    ] {
        project.eval(
            &format!("a=[[0.1,-inf],[1e300,nan]] --out result={file}"),
            "ok",
        );
        assert_eq!(text(&project.read(file)), expected);
        assert_eq!(
            project.result(&format!("a=@{file}")),
            json!([[0.1, "-inf"], [1e300, "nan"]])
        );
    }
    let project = Project::echo("[i16]");
    project.eval("a=[1,-2] --out result=o.csv --out result=o.bin", "ok");
    assert_eq!(text(&project.read("o.csv")), "1\n-2\n");
    assert_eq!(project.read("o.bin"), [1, 0, 0xfe, 0xff]);
    Project::echo("[u8; _, _, _]").refuses(
        "a=[] --out result=o.csv",
        "unsupported-format",
        &["rank 3"],
    );
}
