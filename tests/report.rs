//! Uses `--report` pages in headless Chromium, and lays `--emit dot` out in Graphviz.
//!
//! A test whose program is not installed is skipped, unless `CI` is `true`.

use std::fs;
use std::io::Write;
use std::path::PathBuf;
use std::process::Command;

use serde_json::{Value, json};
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

/// What the scripts of the tests may use.
const HELPERS: &str = "
const all = (selector) => [...document.querySelectorAll(selector)];
const texts = (selector) => all(selector).map((element) => element.textContent);
const click = (element) => element.dispatchEvent(new MouseEvent('click', { bubbles: true }));
const line = (number) => all('.line')[number - 1];
const named = (selector, name) =>
  all(selector).find((element) => element.textContent.includes(name));
const litLines = () => all('.line.lit').map((element) => Number(element.dataset.line));
const slideTo = (cycle) => {
  all('#cycle')[0].value = cycle;
  all('#cycle')[0].dispatchEvent(new Event('input'));
};";

fn find_program(names: &[&str]) -> Option<PathBuf> {
    let path = std::env::var_os("PATH").unwrap_or_default();
    let mut candidates = names
        .iter()
        .flat_map(|name| std::env::split_paths(&path).map(move |it| it.join(name)));
    let found = candidates.find(|candidate| candidate.is_file());
    if found.is_none() {
        assert!(
            std::env::var("CI").as_deref() != Ok("true"),
            "`{}` is not on PATH",
            names[0]
        );
        // The test harness would swallow `eprintln!`.
        let _ = writeln!(std::io::stderr(), "skipped: `{}` is not on PATH", names[0]);
    }
    found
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

    /// What the body of a JavaScript function returns in `r.html`, or `None` without a browser.
    fn browse(&self, script: &str) -> Option<Value> {
        let mut browser = Command::new(find_program(&[
            "chromium",
            "chromium-browser",
            "google-chrome",
        ])?);
        let page = fs::read_to_string(self.path("r.html")).unwrap();
        let watch =
            "<head><script>const errors = []; onerror = (error) => errors.push(error);</script>";
        let driver = format!(
            "<script>{HELPERS} let answer; try {{ answer = (() => {{ {script} }})(); }} \
             catch (error) {{ errors.push(error.stack); }} \
             document.body.textContent = JSON.stringify({{ answer, errors }});</script>"
        );
        fs::write(
            self.path("driven.html"),
            page.replacen("<head>", watch, 1) + &driver,
        )
        .unwrap();
        browser.args([
            "--headless",
            "--disable-gpu",
            "--disable-quic",
            "--no-first-run",
            "--disable-sync",
        ]);
        browser.args([
            "--disable-background-networking",
            "--disable-component-update",
            "--window-size=1400,900",
        ]);
        browser.arg(format!(
            "--user-data-dir={}",
            self.path("browser").display()
        ));
        // Chromium will not start as root with its sandbox.
        let is_root = Command::new("id")
            .arg("-u")
            .output()
            .is_ok_and(|id| id.stdout == b"0\n");
        browser.args(is_root.then_some("--no-sandbox"));
        let output = browser
            .arg("--dump-dom")
            .arg(self.path("driven.html"))
            .output()
            .unwrap();
        let dom = String::from_utf8(output.stdout).unwrap();
        let body = dom
            .split_once("<body")
            .and_then(|(_, rest)| rest.split_once('>')?.1.split_once("</body>"));
        let body = body
            .unwrap_or_else(|| panic!("{}", String::from_utf8_lossy(&output.stderr)))
            .0;
        let text = body
            .replace("&lt;", "<")
            .replace("&gt;", ">")
            .replace("&amp;", "&");
        let mut outcome: Value = serde_json::from_str(&text).unwrap();
        assert_eq!(outcome["errors"], json!([]));
        Some(outcome["answer"].take())
    }
}

fn sum_of_ratios(words: &str, exit_code: i32) -> Folder {
    let folder = Folder::with("p.csa", SUM_OF_RATIOS);
    folder.csa(&format!("run p.csa --report r.html {words}"), exit_code);
    folder
}

#[test]
fn a_click_on_a_line_lights_its_pes_and_a_click_on_a_pe_lights_its_line() {
    let folder = sum_of_ratios(ARGUMENTS, 0);
    let script = "
        const before = all('.lit').length;
        click(line(3));
        const [sites, names] = [texts('.site.lit title'), texts('.operator.lit title')];
        const outline = (selector) => getComputedStyle(all(selector)[0]).stroke;
        const standsOut = outline('.site.lit rect') !== outline('.site:not(.lit) rect');
        click(named('.site', 'sqrt'));
        const fromPe = [litLines(), all('.operator.lit').length];
        click(named('.operator', 'div.i64'));
        const fromOperator = litLines();
        const loops = texts('#loops td')[0];
        return { before, sites, names, standsOut, fromPe, fromOperator, loops };";
    let Some(seen) = folder.browse(script) else {
        return;
    };

    // The listing has lines such as `n4 (2, 2) div.i64  p.csa:3:21`.
    let listing = folder.csa("build p.csa --emit placement", 0);
    let on_line: Vec<&str> = listing
        .lines()
        .filter(|line| line.contains("p.csa:3:"))
        .collect();
    let sites = seen["sites"].as_array().unwrap();
    assert_eq!(
        (sites.len(), seen["names"].as_array().unwrap().len()),
        (on_line.len(), on_line.len()),
        "{seen}"
    );
    let division = on_line
        .iter()
        .find(|line| line.contains("div.i64"))
        .unwrap();
    let words: Vec<&str> = division
        .split([' ', '(', ',', ')'])
        .filter(|word| !word.is_empty())
        .collect();
    assert!(sites.contains(&json!(format!(
        "PE at row {}, column {}\n{} div.i64",
        words[1], words[2], words[0]
    ))));
    assert_eq!(
        (&seen["before"], &seen["standsOut"]),
        (&json!(0), &json!(true))
    );
    assert_eq!(
        (&seen["fromPe"], &seen["fromOperator"]),
        (&json!([[6], 1]), &json!([3]))
    );
    assert_eq!(seen["loops"], "line 2");
}

#[test]
fn every_route_is_drawn_unbroken_over_as_many_tracks_as_it_has_hops() {
    let folder = Folder::with("p.csa", include_str!("../examples/mandelbrot.csa"));
    folder.csa("run p.csa h=4 w=8 --report r.html", 0);
    let script = "
        const isRight = ({ points }, id) => points.length === 4 + 2 * channels[id].hops
          && points.slice(1).every(([x, y], at) =>
            Math.hypot(x - points[at][0], y - points[at][1]) < 1.5 * PITCH);
        const boxes = views[0].marks.map((mark) => mark.box);
        const covers = (a, b) =>
          a !== b && a.x <= b.x && b.x < a.x + a.width && Math.abs(a.y - b.y) < a.height;
        const overlap = boxes.some((a) => boxes.some((b) => covers(a, b)));
        return [channels.length > 100, views[1].wires.every(isRight), overlap];";
    let Some(seen) = folder.browse(script) else {
        return;
    };
    assert_eq!(seen, json!([true, true, false]));
}

#[test]
fn the_slider_replays_the_values_that_were_sent() {
    let script = "
        const sentBy = (name) => {
          click(named('.operator', name));
          const cycles = Array.from({ length: Number(all('#cycle')[0].max) + 1 }, (_, cycle) => {
            slideTo(cycle);
            return all('#graph .tokens')[0].getAttribute('d') ? texts('#details td')[5] : '';
          });
          return cycles.filter(Boolean);
        };
        return [sentBy('div.i64'), sentBy('sqrt'), all('#grid-pane')[0].hidden];";
    let Some(seen) = sum_of_ratios(&format!("{ARGUMENTS} --unmapped -O0"), 0).browse(script) else {
        return;
    };
    assert_eq!(
        seen,
        json!([["sends 42", "sends 3", "sends 2"], ["sends 2.5"], true])
    );
}

#[test]
fn a_resumed_run_replays_from_the_cycle_that_is_asked_for() {
    let folder = Folder::with("p.csa", include_str!("../examples/collatz.csa"));
    folder.csa("run p.csa limit=100 --extract-at 500", 0);
    folder.csa("resume p.csas --report r.html --report-from 2000", 0);
    let script = "slideTo(999); return [texts('#now')[0].split(':')[0], all('#cycle')[0].max];";
    let Some(seen) = folder.browse(script) else {
        return;
    };
    assert_eq!(seen, json!(["cycle 2,999", "999"]));
}

#[test]
fn an_exception_opens_on_its_line_even_with_nothing_to_replay() {
    let folder = sum_of_ratios("a=[1,2] b=[1,0] k=1 --report-from 1000000", 3);
    let script = "
        const faults = all('.site.fault').length;
        return [texts('#ending')[0], litLines(), faults, all('#play')[0].disabled];";
    let Some(seen) = folder.browse(script) else {
        return;
    };
    assert!(
        seen[0]
            .as_str()
            .unwrap()
            .starts_with("Exception divide-by-zero"),
        "{seen}"
    );
    assert_eq!(
        seen.as_array().unwrap()[1..],
        [json!([3]), json!(1), json!(true)]
    );
}

#[test]
fn a_deadlock_opens_on_the_operators_that_wait() {
    let graph = "\
version 1
fn main() -> i64
hen = add.i64(egg, 1)
egg = add.i64(hen, 1)
out = result.0(egg)
";
    let folder = Folder::with("p.dfg", graph);
    folder.csa("run p.dfg --report r.html", 4);
    let Some(seen) = folder.browse("return [texts('#ending')[0].split(' ')[0], litLines()];")
    else {
        return;
    };
    assert_eq!(seen, json!(["Deadlock", [3, 4, 5]]));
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
        let script = "return [texts('h3')[0], texts('.line code')[0], all('#source b').length];";
        let Some(seen) = folder.browse(script) else {
            return;
        };
        assert_eq!(seen, json!([NAME, COMMENT, 0]));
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
