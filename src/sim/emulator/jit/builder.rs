//! Branches and calls, as all the code generators write them.

use cranelift_codegen::ir::types::I64;
use cranelift_codegen::ir::{AbiParam, Block, InstBuilder, Signature, Value};
use cranelift_codegen::isa::CallConv;
use cranelift_frontend::FunctionBuilder;

/// Goes on in a new block if `condition` is not zero, and jumps to `otherwise` if it is.
pub fn continue_if(builder: &mut FunctionBuilder, condition: Value, otherwise: Block) {
    let next = builder.create_block();
    builder.ins().brif(condition, next, &[], otherwise, &[]);
    builder.switch_to_block(next);
}

/// Returns the signature of a function that takes this many 64-bit words and returns one.
pub fn word_signature(convention: CallConv, parameter_count: usize) -> Signature {
    let mut signature = Signature::new(convention);
    signature.params = vec![AbiParam::new(I64); parameter_count];
    signature.returns = vec![AbiParam::new(I64)];
    signature
}

/// Calls an `extern "C"` function that takes 64-bit words and returns one.
pub fn call(builder: &mut FunctionBuilder, function: *const (), arguments: &[Value]) -> Value {
    let signature = word_signature(builder.func.signature.call_conv, arguments.len());
    let signature = builder.import_signature(signature);
    let address = function.expose_provenance() as i64;
    let address = builder.ins().iconst(I64, address);
    let call = builder.ins().call_indirect(signature, address, arguments);
    builder.inst_results(call)[0]
}
