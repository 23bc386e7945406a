"""Compiling, storing, stepping and profiling. The `csa` command gives the expected values."""

import json
import pickle
import subprocess
import sys
import sysconfig
from html.parser import HTMLParser
from pathlib import Path

import pytest

import csa

COMMAND = Path(sysconfig.get_path("scripts"), "csa")

SUM = """
const K: f64 = 2.0;
fn main(a: [f64]) -> f64 { loop sum = 0.0 for x in a { sum + K * x } }
pub fn first(a: [f64]) -> f64 { a[0] }
"""

DIVIDE = """
fn share(total: i64, parts: i64) -> i64 { total / parts }
fn main(a: [i64]) -> i64 {
    loop sum = 0 for x in a { print("x is {}", x); sum + share(60, x) }
}
"""


def command(*words):
    return subprocess.run([COMMAND, *words], capture_output=True, encoding="utf-8")


def answer(*words):
    return json.loads(command(*words, "--json").stdout)


def saved(source):
    Path("main.csa").write_text(source, encoding="utf-8")
    return "main.csa"


def attributes(error, names):
    return {name: getattr(error, name) for name in names}


def assert_pickles(error):
    copy = pickle.loads(pickle.dumps(error))
    assert (type(copy), str(copy), vars(copy)) == (type(error), str(error), vars(error))


@pytest.mark.parametrize(
    ("settings", "flags"),
    [
        ({}, []),
        ({"entry": "first"}, ["--entry=first"]),
        ({"fabric": "small"}, ["--fabric=small"]),
        ({"set": {"memory.banks": 4}}, ["--set=memory.banks=4"]),
        ({"set": {"memory.model": "fixed"}}, ["--set=memory.model=fixed"]),
        ({"const": {"K": 0.1}}, ["--const=K=0.1"]),
        ({"seed": 7}, ["--seed=7"]),
        ({"fast_math": True}, ["--fast-math"]),
        ({"opt": 0}, ["-O0"]),
        ({"opt": "s"}, ["-Os"]),
    ],
)
def test_each_setting_builds_what_its_flag_does(settings, flags):
    assert command("build", saved(SUM), "-o", "command.csab", *flags).returncode == 0
    csa.compile_file(Path("main.csa"), **settings).save("file.csab")
    csa.compile(SUM, **settings).save(Path("text.csab"))
    expected = Path("command.csab").read_bytes()
    assert Path("file.csab").read_bytes() == Path("text.csab").read_bytes() == expected


def test_c_takes_macros_folders_and_other_files():
    Path("headers").mkdir()
    Path("headers/g.h").write_text("int g(int);")
    Path("g.c").write_text("int g(int x) { return x * K + ON; }")
    Path("f.c").write_text("#include <g.h>\nint f(int x) { return g(x); }")
    define = {"K": 10, "ON": True}
    kernel = csa.compile_file("f.c", entry="f", define=define, include="headers", with_files="g.c")
    assert kernel(4).result == 41


@pytest.mark.parametrize(
    ("settings", "code"),
    [
        ({"entry": "absent"}, "missing-entry"),
        ({"fabric": "absent"}, "unknown-fabric"),
        ({"set": {"memory.bank": 4}}, "unknown-fabric-key"),
    ],
)
def test_a_wrong_setting(settings, code):
    with pytest.raises(csa.CompileError) as caught:
        csa.compile(SUM, **settings)
    assert caught.value.code == code


def test_a_setting_that_no_flag_could_have():
    with pytest.raises(TypeError, match="a number is needed"):
        csa.compile(SUM, const={"K": None})
    with pytest.raises(ValueError, match="`opt`"):
        csa.compile(SUM, opt="fast")


def test_a_byte_order_mark_and_crlf_change_nothing():
    assert csa.compile("\ufeff" + SUM.replace("\n", "\r\n"))([1, 2]).result == 6


def test_a_graph_has_no_entry_to_choose(checkout):
    with pytest.raises(csa.CompileError, match="`entry` needs a program's source"):
        csa.compile_file(checkout / "examples/textbook.dfg", entry="other")


def test_a_run_has_the_figures_of_the_command():
    expected = answer("run", saved(DIVIDE), "a=[1,2,3]")
    run = csa.compile(DIVIDE)([1, 2, 3])
    assert (run.result, run.printed) == (110, "x is 1\nx is 2\nx is 3\n")
    assert (run.cycles, run.firings) == (expected["cycles"]["total"], expected["firings"])
    assert run.profile is None
    assert csa.compile(DIVIDE).evaluate([1, 2, 3]).printed == run.printed


def test_a_stored_kernel_runs_but_cannot_be_evaluated():
    kernel = csa.compile(SUM)
    kernel.save("sum.csab")
    with pytest.raises(csa.CompileError, match="not-source"):
        csa.compile_file("sum.csab")
    for copy in (csa.load("sum.csab"), pickle.loads(pickle.dumps(kernel))):
        assert copy([1, 2]).result == 6
        with pytest.raises(csa.Error, match="not-source"):
            copy.evaluate([1, 2])


def test_a_bad_file_is_an_error_that_names_it():
    Path("junk").write_bytes(b"\xff junk")
    for read in (csa.load, csa.compile_file):
        for name in ("junk", "absent"):
            with pytest.raises(csa.CompileError, match=name):
                read(name)
    with pytest.raises(csa.Error, match="absent"):
        csa.compile(SUM).save("junk/absent/sum.csab")
    with pytest.raises(csa.Error, match="snapshot"):
        csa.Snapshot.load("junk").resume()


def test_a_compile_error_has_the_text_and_the_fields_of_the_command():
    source = "fn main() -> i64 {\n    /* é */ y + z\n}"
    with pytest.raises(csa.CompileError) as caught:
        csa.compile(source)
    error = caught.value
    expected = answer("check", saved(source))["diagnostics"]
    assert error.diagnostics == expected
    assert attributes(error, expected[0]) == expected[0]
    assert (error.kind, error.line, error.column) == ("unknown-name", 2, 13)
    assert command("check", "main.csa").stderr.startswith(f"{error}\n")
    assert_pickles(error)


def test_a_warning_comes_at_the_line_that_compiles():
    source = "fn main() -> i64 { let spare = 1; 2 }"
    with pytest.warns(csa.CompileWarning, match="spare") as caught:
        csa.compile(source)
    [warning] = caught
    [expected] = answer("check", saved(source))["diagnostics"]
    assert attributes(warning.message, expected) == expected
    assert warning.filename == __file__
    assert_pickles(warning.message)


RACE = "fn main(a: mut [i64]) { par for i in 0..3 { a[0] = i; } }"


@pytest.mark.parametrize(
    ("source", "method", "verb"),
    [(DIVIDE, "__call__", "run"), (DIVIDE, "evaluate", "eval"), (RACE, "evaluate", "eval")],
)
@pytest.mark.filterwarnings("ignore::csa.CompileWarning")
def test_an_exception_has_the_text_and_the_fields_of_the_command(source, method, verb):
    with pytest.raises(csa.FabricException) as caught:
        getattr(csa.compile(source), method)([2, 0, 3])
    exception = caught.value
    expected = answer(verb, saved(source), "a=[2,0,3]")
    assert attributes(exception, expected["exception"]) == expected["exception"]
    assert f"{exception}\nfor more" in command(verb, "main.csa", "a=[2,0,3]").stderr
    if source == DIVIDE:
        assert exception.printed == "x is 2\nx is 0\n"
        assert [(call["function"], call["line"]) for call in exception.calls] == [("share", 4)]
    assert_pickles(exception)


def test_a_deadlock_is_an_exception_too():
    graph = """version 1
        fn main() -> i64
        hen = add.i64(egg, 1)
        egg = add.i64(hen, 1)
        out = result.0(egg)
    """
    Path("main.dfg").write_text(graph, encoding="utf-8")
    with pytest.raises(csa.FabricException, match="wait on each other") as caught:
        csa.compile_file("main.dfg")()
    assert (caught.value.kind, caught.value.calls) == ("deadlock", [])


def test_a_run_stays_at_an_exception_until_it_is_given_a_value():
    run = csa.compile(DIVIDE).launch([2, 0, 3])
    for _ in range(2):
        with pytest.raises(csa.FabricException, match="divide-by-zero"):
            run.finish()
    with pytest.raises(csa.ArgumentError):
        run.supply(0.5)
    run.supply(1000)
    assert (run.finish().result, run.printed) == (1050, "x is 2\nx is 0\nx is 3\n")


def test_a_run_may_be_extracted_at_any_step():
    kernel = csa.compile(DIVIDE)
    whole = kernel(range(1, 7))
    run = kernel.launch(range(1, 7))
    stride = whole.cycles // 10
    steps = 0
    while not run.step(stride):
        steps += 1
        assert run.cycles == stride * steps
        with pytest.raises(csa.Error, match="run-not-finished"):
            _ = run.result
        resumed = pickle.loads(pickle.dumps(run.extract())).resume().finish()
        assert (resumed.result, resumed.cycles) == (whole.result, whole.cycles)
        assert run.printed + resumed.printed == whole.printed
    assert steps >= 9
    assert run.step(5)
    assert (run.result, run.cycles, run.printed) == (whole.result, whole.cycles, whole.printed)


def test_snapshots_are_those_of_the_command():
    run = csa.compile(SUM).launch([1, 2])
    run.step(10)
    run.extract().save("python.csas")
    assert answer("resume", "python.csas")["result"] == 6
    command("run", saved(SUM), "a=[1,2]", "--extract-at=10", "--snapshot=command.csas")
    assert csa.Snapshot.load("command.csas").resume().finish().result == 6


class Elements(HTMLParser):
    """The elements of some HTML, each as its tag and its attributes."""

    def __init__(self, text):
        super().__init__()
        self.found = []
        self.feed(text)

    def handle_starttag(self, tag, attrs):
        self.found.append((tag, dict(attrs)))


def test_a_profile_shows_as_the_report_page_and_the_source_stays_text():
    source = SUM + "// \"></iframe></script><b id='loose'>&amp;"
    expected = answer("run", saved(source), "a=[1,2,3]", "--profile", "--report=page.html")
    profile = csa.compile(source).profile([1, 2, 3]).profile
    assert profile.data == expected["profile"]
    assert str(profile) in command("run", "main.csa", "a=[1,2,3]", "--profile").stdout
    [(tag, frame)] = Elements(profile._repr_html_()).found
    assert (tag, frame["sandbox"]) == ("iframe", "allow-scripts")
    assert frame["srcdoc"] == profile.html == Path("page.html").read_text(encoding="utf-8")


def test_a_profiled_run_that_raises_keeps_its_profile():
    with pytest.raises(csa.FabricException) as caught:
        csa.compile(DIVIDE).profile([2, 0])
    assert "divide-by-zero" in caught.value.profile.html
    assert_pickles(caught.value)


def test_the_command_gives_its_exit_status():
    assert command("--version").stdout == f"csa {csa.__version__}\n"
    assert command("run", saved(DIVIDE), "a=[1]").returncode == 0
    assert command("run", "main.csa").returncode == 1
    assert command("walk").returncode == 2
    as_module = [sys.executable, "-m", "csa", "run", "main.csa", "a=[0]"]
    assert subprocess.run(as_module, capture_output=True).returncode == 3
