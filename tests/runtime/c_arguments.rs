//! The arguments of C entries: sizes of any integer type, fields of structures, and strings.

use serde_json::json;

use super::*;

const ENTRIES: &str = "#include <string.h>
int starts(int n, const int a[n + 1]) { return n; }
int square(unsigned n, const int a[n * n]) { return n; }
int halves(int n, const int a[n / 2]) { return n; }
int tiny(signed char n, const int a[n]) { return n; }
int window(int low, int high, const int a[high - low]) { return a[0]; }
void fill(int n, int a[n]) { for (int i = 0; i < n; i++) a[i] = i; }
int length(const char *s) { return strlen(s); }
struct node { int rank, length; struct { double x[2]; } at; };
void step(struct node *node) { node->rank += node->length; node->at.x[1] += node->rank; }
";

fn folder() -> Folder {
    let folder = Folder::with("");
    folder.write("p.c", ENTRIES);
    folder
}

#[test]
fn a_size_is_worked_out_if_one_value_fits() {
    let folder = folder();
    for (words, n) in [
        ("starts a=zeros:5", 4),
        ("square a=random:49", 7),
        ("square a=[]", 0),
        ("tiny a=zeros:127", 127),
    ] {
        let answer = folder.csa(&format!("eval p.c --entry {words}"), "ok");
        assert_eq!(answer["result"], n, "{words}");
    }
    for words in ["square a=zeros:50", "halves a=zeros:3"] {
        folder.refuses(&format!("eval p.c --entry {words}"), "missing-argument");
    }
}

#[test]
fn a_narrow_size_is_held_to_its_range() {
    let folder = folder();
    let most = "run p.c --entry window low=1073741823 high=1073741824 a=[7]";
    assert_eq!(folder.csa(most, "ok")["result"], 7);
    for words in [
        "window low=1073741824 high=1073741825 a=[7]",
        "window low=1073741824 a=[7]",
        "window low=-1073741825 high=-1073741824 a=[7]",
        "tiny a=zeros:128",
        "fill n=-1",
        "square n=3 a=zeros:4",
    ] {
        folder.refuses(&format!("run p.c --entry {words}"), "size-mismatch");
    }

    let window = Compiler::new().entry("window");
    let program = window.analyse_file(folder.path("p.c")).unwrap();
    let too_far = [(i32::MAX - 1).into(), i32::MAX.into(), vec![7i32].into()];
    assert_eq!(program.eval(too_far).unwrap_err().code(), "size-mismatch");
}

#[test]
fn text_is_a_string_with_its_nul() {
    let answer = folder().csa("run p.c --entry length s=text:hello", "ok");
    assert_eq!(answer["result"], 5);
}

#[test]
fn the_fields_of_one_structure_come_back_as_they_were_given() {
    let folder = folder();
    let graph = folder.csa("build p.c --entry step --emit graph", "ok");
    folder.write("p.dfg", graph["text"].as_str().unwrap());
    folder.write("x.txt", "0.5\n1.5\n");
    let lone = "node.rank=1 node.length=2 node.at.x=[0.5,1.5]";
    let expected = json!({"node.rank": 3, "node.length": 2, "node.at.x": [0.5, 4.5]});
    let extract = format!("run p.dfg {lone} --extract-at 1 --snapshot p.csas");
    folder.csa(&extract, "extracted");
    for words in [
        &format!("eval p.c --entry step {lone}"),
        &format!("run p.c --entry step {lone} --verify --report p.html"),
        "run p.dfg node.rank=1 node.length=2 node.at.x=@x.txt",
        "resume p.csas",
    ] {
        assert_eq!(folder.csa(words, "ok")["arrays"], expected, "{words}");
    }

    let outputs = "--out node.rank=p.npz --out node.at.x=p.npz";
    folder.csa(&format!("run p.dfg {lone} {outputs}"), "ok");
    let again = folder.csa("run p.dfg --args p.npz", "ok");
    let expected = json!({"node.rank": 3, "node.length": 0, "node.at.x": [0.5, 7.5]});
    assert_eq!(again["arrays"], expected);

    let several = folder.csa("run p.dfg node.rank=[1,9]", "ok");
    let points = json!([[0.0, 1.0], [0.0, 0.0]]);
    assert_eq!(several["arrays"]["node.at.x"], points);
    folder.refuses("run p.dfg node.rank=1 node.length=[1,2]", "size-mismatch");
    let picture = format!("run p.dfg {lone} --out node.rank=p.png");
    folder.refuses(&picture, "not-a-picture");
}
