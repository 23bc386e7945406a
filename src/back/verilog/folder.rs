//! Gathers the files of an export: the design, the test bench, the scripts and the README.

use super::interface::{HostWord, Interface};
use super::library;
use super::test_bench::{Top, WordTable, tables, test_bench};
use super::text::{comment_part, identifier_part};
use super::top::top_module;
use crate::base::source::Diagnostic;
use crate::machine::config::Executable;
use crate::machine::graph::{Phase, Phases, Word};
use crate::machine::operator::Operator;

/// The file that lists the design's sources. It also marks a folder as an export.
pub const FILE_LIST: &str = "design.f";

pub struct File {
    /// The path within the folder, with `/` between its parts.
    pub path: String,
    pub text: String,
}

pub struct Design {
    pub files: Vec<File>,
    /// The words that a stimulus gives, by their numbers.
    pub words: Vec<HostWord>,
    /// Tells this design from others, so that the test bench takes only its own stimuli.
    pub checksum: u32,
}

/// Fails if the program uses the packet network, which has no modules.
pub fn export(executable: &Executable) -> Result<Design, Diagnostic> {
    check_exportable(executable)?;
    let tops = tops_of(executable);
    let words = WordTable::of(&tops);
    let line_of = executable.first().sources.line_finder();

    let mut design = Vec::new();
    let mut others = Vec::new();
    for top in tops.values() {
        let text = top_module(&top.module, &top.interface, &line_of);
        design.push(file(&format!("rtl/{}.sv", top.module), text));
        others.push(file(&top.tables_path, tables(&top.interface, &words)));
    }
    let checksum = checksum_of(&design);
    let modules = library::used_by(design.iter().map(|top| top.text.as_str()));
    let modules = modules.map(|it| file(&format!("rtl/{}.sv", it.name), it.text));
    design.splice(..0, modules);

    for module in library::TEST_BENCH {
        others.push(file(&format!("bench/{}.sv", module.name), module.text));
    }
    let bench = test_bench(executable, &tops, &words, checksum);
    others.push(file("bench/csa_test_bench.sv", bench));
    others.extend(scripts(&design, &tops));
    others.push(file("README.md", readme(executable, &tops, &words)));

    design.extend(others);
    Ok(Design {
        files: design,
        words: words.0,
        checksum,
    })
}

/// Comments are left out, because they hold the paths by which the sources were named.
fn checksum_of(tops: &[File]) -> u32 {
    let mut checksum = crc32fast::Hasher::new();
    for top in tops {
        for line in library::code_lines(&top.text) {
            checksum.update(line.as_bytes());
        }
    }
    checksum.finalize()
}

/// Returns the files that an export has written for the sources in its [`FILE_LIST`].
pub fn files_listed_in(list: &str) -> Vec<String> {
    let mut paths = Vec::new();
    for line in list.lines() {
        let module = line
            .strip_prefix("rtl/")
            .and_then(|it| it.strip_suffix(".sv"));
        let is_ours = |name: &&str| name.starts_with("csa_") && identifier_part(name) == *name;
        if let Some(module) = module.filter(is_ours) {
            paths.extend([line.to_owned(), tables_path(module)]);
        }
    }
    paths
}

fn tables_path(top_module: &str) -> String {
    format!("bench/{top_module}.hex")
}

fn check_exportable(executable: &Executable) -> Result<(), Diagnostic> {
    let first = executable.first();
    if first.is_tiled() {
        let (name, tiles) = (&first.fabric.name, first.fabric.tile_count());
        let message = format!("Verilog needs a fabric of one tile, but `{name}` has {tiles}");
        let error = Diagnostic::error("no-verilog", message);
        return Err(error.help("use `--set tiles.columns=1 --set tiles.rows=1`"));
    }
    let mut nodes = executable.circuits().flat_map(|it| it.graph.nodes.values());
    let Some(call) = nodes.find(|data| matches!(data.operator, Operator::Cluster(_))) else {
        return Ok(());
    };
    let message = "Verilog needs a program for one node, but this one calls the cluster";
    let error = Diagnostic::error("no-verilog", message);
    Err(match call.debug.span {
        Some(span) => error.label(span, format!("`{}` has no module", call.operator)),
        None => error,
    })
}

fn tops_of(executable: &Executable) -> Phases<Top<'_>> {
    let mut tops = Phases::new();
    for (phase, circuit) in &executable.phases {
        let module = match executable.phases.len() {
            1 => "csa_top".to_owned(),
            _ => format!("csa_top_{}", phase.as_u32()),
        };
        tops.push(Top {
            tables_path: tables_path(&module),
            interface: Interface::of(phase, circuit),
            module,
        });
    }
    tops
}

fn file(path: &str, text: impl Into<String>) -> File {
    File {
        path: path.to_owned(),
        text: text.into(),
    }
}

/// Returns the scripts, and the lists that they read.
fn scripts(design: &[File], tops: &Phases<Top>) -> Vec<File> {
    let sources: String = design.iter().map(|it| format!("{}\n", it.path)).collect();
    let modules: String = tops.values().map(|it| format!("{}\n", it.module)).collect();
    vec![
        file(FILE_LIST, sources),
        file("tops.txt", modules),
        file("bench/options.f", include_str!("scripts/options.f")),
        file(
            "bench/shared_code.vlt",
            include_str!("scripts/shared_code.vlt"),
        ),
        file("bench/simulation.mk", include_str!("scripts/simulation.mk")),
        file("build.sh", include_str!("scripts/build.sh")),
        file("verilator.sh", include_str!("scripts/verilator.sh")),
        file("yosys.sh", include_str!("scripts/yosys.sh")),
        file("yosys.ys", include_str!("scripts/yosys.ys")),
    ]
}

fn readme(executable: &Executable, tops: &Phases<Top>, words: &WordTable) -> String {
    let first = executable.first();
    let entry = comment_part(&first.graph.signature.name);
    let fabric = comment_part(&first.fabric.name);
    let mut text = format!("# The function `{entry}` on the fabric `{fabric}`\n\n");
    text += include_str!("scripts/README.md");

    text += "\n## This design\n\n| top module | operators and buffers | routes | memory ports |\n";
    text += "| --- | --- | --- | --- |\n";
    for Top {
        module, interface, ..
    } in tops.values()
    {
        let (operators, routes) = (interface.operators(), interface.routes);
        let ports = interface.memory_ports.len();
        text += &format!("| `{module}` | {operators} | {routes} | {ports} |\n");
    }

    text += "\n| word of the stimulus | port | top module |\n| --- | --- | --- |\n";
    for (number, &word) in words.0.iter().enumerate() {
        let port = word.name(&first.graph);
        let top = phase_of(word).map_or("any".to_owned(), |it| format!("`{}`", tops[it].module));
        text += &format!("| {number} | `{port}` | {top} |\n");
    }
    text
}

/// Returns the phase that a word belongs to, unless all phases share it.
fn phase_of(word: HostWord) -> Option<Phase> {
    match word {
        HostWord::Patched(phase, Word::Address(_) | Word::Capacity(_)) => Some(phase),
        _ => None,
    }
}
