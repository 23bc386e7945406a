//! Compares `csa_arithmetic` with `ScalarOp::apply`, for every operation on every type.

use std::fmt::Write;
use std::fs;
use std::path::Path;
use std::process::Command;

use crate::base::value::{Operation, ScalarOp, ScalarType};
use crate::machine::operator::Operator;
use crate::sim::emulator::tests::random::Dice;

const VECTORS_FOR_EACH_OPERATION: usize = 5000;

/// Returns an operand that is often at a corner: a float's exponent and fraction, or an integer,
/// are then runs of equal bits or nearly so.
fn operand(dice: &mut Dice, ty: ScalarType) -> u64 {
    let field = |dice: &mut Dice, bits: u32| {
        let run = u64::MAX >> dice.below(64);
        let near = dice.below(3);
        let any = dice.below(u64::MAX);
        let middle = (1u64 << (bits - 1)).wrapping_add(dice.below(128));
        let choices = [near, !near, run, !run, middle.wrapping_sub(64), any];
        dice.choose(&choices) & u64::MAX >> (64 - bits)
    };
    let (exponent_bits, fraction_bits) = match ty {
        ScalarType::F32 => (8, 23),
        ScalarType::F64 => (11, 52),
        _ => return ty.wrap(field(dice, ty.bits())),
    };
    let sign_and_exponent = dice.below(2) << exponent_bits | field(dice, exponent_bits);
    sign_and_exponent << fraction_bits | field(dice, fraction_bits)
}

fn constant(name: &str) -> String {
    format!("csa_pkg::{}", name.to_uppercase().replace('-', "_"))
}

/// Returns an instance of `csa_checker` for an operation, and writes its vectors into `folder`.
fn checker(op: ScalarOp, dice: &mut Dice, folder: &Path) -> String {
    let mut vectors = String::new();
    for _ in 0..VECTORS_FOR_EACH_OPERATION {
        let [a, b, c] = [(); 3].map(|()| operand(dice, op.ty));
        let (result, fault) = match op.apply(a, b, c) {
            Ok(result) => (result, "none"),
            Err(kind) => (0, kind.name()),
        };
        writeln!(vectors, "{a:x} {b:x} {c:x} {result:x} {fault}").unwrap();
    }
    fs::write(folder.join(op.to_string()), vectors).unwrap();

    let to = match op.operation {
        Operation::Convert(to) => to,
        _ => op.ty,
    };
    let parameters = [op.operation.name(), op.ty.name(), to.name()].map(constant);
    let (parameters, name) = (parameters.join(", "), op.to_string().replace('.', "_"));
    format!("  csa_checker #({parameters}, \"{op}\") {name} (.clock);\n")
}

#[test]
#[ignore = "it needs Verilator, and builds hundreds of units"]
fn every_operation_gives_the_emulators_results() {
    let folder = tempfile::tempdir().unwrap();
    let dice = &mut Dice::new(0);
    let mut top = "module top;\n  logic clock = 0;\n".to_owned();
    let mut operations = 0;
    for operator in Operator::all_unnumbered() {
        if let Operator::Arithmetic(op) = operator {
            top += &checker(op, dice, folder.path());
            operations += 1;
        }
    }
    let edges = 2 * (VECTORS_FOR_EACH_OPERATION + 1);
    top += &format!("  initial begin repeat ({edges}) #1 clock = !clock; #1 $finish; end\n");
    fs::write(folder.path().join("top.sv"), top + "endmodule\n").unwrap();

    let source = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    let mut build = Command::new("verilator");
    build.args([
        "--binary",
        "--output-split",
        "0",
        "-MAKEFLAGS",
        "OPT_FAST=-O0",
    ]);
    // Verilator 5.006 would otherwise move the uses of what `$fscanf` reads in front of it.
    build.args(["-fno-split", "-fno-reorder"]);
    build.args(["--top-module", "top", "-y"]);
    build.arg(source.join("back/verilog/rtl/arithmetic"));
    build.arg(source.join("back/verilog/rtl/csa_pkg.sv"));
    build.arg(source.join("testing/verilog/csa_checker.sv"));
    let built = build.arg("top.sv").current_dir(&folder).output().unwrap();
    assert!(built.status.success(), "{}", built.stderr.escape_ascii());

    let mut run = Command::new(folder.path().join("obj_dir/Vtop"));
    let report = String::from_utf8(run.current_dir(&folder).output().unwrap().stdout).unwrap();
    let passed = format!("has passed {VECTORS_FOR_EACH_OPERATION} vectors");
    assert_eq!(report.matches(&passed).count(), operations, "{report}");
}
