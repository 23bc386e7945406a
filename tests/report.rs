//! Uses `--report` pages in headless Chromium and Firefox, and lays `--emit dot` out in Graphviz.
//!
//! The tests of the page are in `tests/report/`. They need Node.js, and `npm ci` in that folder. A
//! test that lacks a program or those packages is skipped, unless `CI` is `true`.

use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::Value;
use tempfile::TempDir;

const SUM_OF_RATIOS: &str = "\
fn main(a: [i64], b: [i64; n], k: f64) -> (i64, f64) {
    let total = loop sum = 0 for i in 0..n {
        let ratio = a[i] / b[i];
        sum + ratio
    };
    (total, sqrt(k))
}
";
const ARGUMENTS: &str = "a=[84,9,8] b=[2,3,4] k=6.25";

/// Says that a test is skipped, which fails it under CI.
fn skip(reason: &str) {
    assert!(std::env::var("CI").as_deref() != Ok("true"), "{reason}");
    // The test harness would swallow `eprintln!`.
    let _ = writeln!(std::io::stderr(), "skipped: {reason}");
}

fn find_program(names: &[&str]) -> Option<PathBuf> {
    let path = std::env::var_os("PATH").unwrap_or_default();
    let mut candidates = names
        .iter()
        .flat_map(|name| std::env::split_paths(&path).map(move |it| it.join(name)));
    let found = candidates.find(|candidate| candidate.is_file());
    if found.is_none() {
        skip(&format!("`{}` is not on PATH", names[0]));
    }
    found
}

/// `browser` is Puppeteer's name for it, and `names` are those that its program may have.
fn test_page_in(browser: &str, names: &[&str]) {
    let (Some(node), Some(program)) = (find_program(&["node"]), find_program(names)) else {
        return;
    };
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/report");
    if !folder.join("node_modules").is_dir() {
        return skip("`npm ci` has not been run in `tests/report`");
    }
    let output = Command::new(node)
        .current_dir(folder)
        .args(["--test-reporter=spec", "page.test.js"])
        .env("CSA", env!("CARGO_BIN_EXE_csa"))
        .env("BROWSER", browser)
        .env("BROWSER_PATH", program)
        .output()
        .unwrap();
    println!("{}", String::from_utf8_lossy(&output.stdout));
    let stderr = String::from_utf8_lossy(&output.stderr);
    assert!(output.status.success(), "{stderr}");
}

#[test]
fn the_page_works_in_chromium() {
    test_page_in("chrome", &["chromium", "chromium-browser", "google-chrome"]);
}

#[test]
fn the_page_works_in_firefox() {
    test_page_in("firefox", &["firefox-esr", "firefox"]);
}

struct Folder(TempDir);

impl Folder {
    fn with(name: &str, source: &str) -> Folder {
        let folder = Folder(tempfile::tempdir().unwrap());
        fs::create_dir_all(folder.path(name).parent().unwrap()).unwrap();
        fs::write(folder.path(name), source).unwrap();
        folder
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    /// Gives what it printed.
    #[track_caller]
    fn csa(&self, words: &str, exit_code: i32) -> String {
        let mut command = Command::new(env!("CARGO_BIN_EXE_csa"));
        let output = command
            .current_dir(self.0.path())
            .args(words.split_whitespace())
            .output()
            .unwrap();
        assert_eq!(
            output.status.code(),
            Some(exit_code),
            "{}",
            String::from_utf8_lossy(&output.stderr)
        );
        String::from_utf8(output.stdout).unwrap()
    }
}

#[test]
fn a_drawing_shows_float_constants_as_floats() {
    let folder = Folder::with("p.csa", include_str!("../examples/integrate.csa"));
    let drawing = folder.csa("build p.csa --emit dot", 0);
    assert!(
        drawing.contains("if_false = 2.0\\nif_true = 4.0"),
        "{drawing}"
    );
}

#[cfg(unix)]
mod awkward_text {
    use super::*;

    const NAME: &str = "a</script><!--\"b'&amp;\\N{{data}}.csa";
    const COMMENT: &str = "// </script><!-- <script> \"one\" 'two' &lt; <b>three</b> {{script}} \\";

    fn folder() -> Folder {
        Folder::with(NAME, &format!("{COMMENT}\n{SUM_OF_RATIOS}"))
    }

    #[test]
    fn stays_text_in_the_report() {
        let folder = folder();
        folder.csa(&format!("run {NAME} {ARGUMENTS} --report r.html"), 0);
        let page = fs::read_to_string(folder.path("r.html")).unwrap();
        assert_eq!(page.matches("</script>").count(), 2);
        assert!(!page.contains("<!--") && !page.contains("http:") && !page.contains("https:"));
    }

    #[test]
    fn stays_text_in_the_caption_of_a_cluster() {
        let Some(graphviz) = find_program(&["dot"]) else {
            return;
        };
        let folder = folder();
        fs::write(
            folder.path("g.dot"),
            folder.csa(&format!("build {NAME} --emit dot"), 0),
        )
        .unwrap();
        let output = Command::new(graphviz)
            .arg("-Tjson")
            .arg(folder.path("g.dot"))
            .output()
            .unwrap();
        assert!(
            output.status.success(),
            "{}",
            String::from_utf8_lossy(&output.stderr)
        );
        let drawing: Value = serde_json::from_slice(&output.stdout).unwrap();
        let cluster = &drawing["objects"][0];
        let caption = cluster["_ldraw_"]
            .as_array()
            .unwrap()
            .iter()
            .find_map(|step| step["text"].as_str());
        assert_eq!(caption.unwrap(), format!("loop at {NAME}:3:17"));
        assert!(cluster["nodes"].as_array().unwrap().len() >= 3, "{cluster}");
    }
}
