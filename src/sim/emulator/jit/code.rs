//! Turns Cranelift functions into machine code for this computer, and owns that code.

use cranelift_codegen::ir::types::I64;
use cranelift_codegen::ir::{AbiParam, InstBuilder, Signature, Value};
use cranelift_codegen::isa::OwnedTargetIsa;
use cranelift_codegen::settings::{self, Configurable};
use cranelift_frontend::{FunctionBuilder, FunctionBuilderContext};
use cranelift_jit::{JITBuilder, JITModule};
use cranelift_module::{Module, default_libcall_names};

#[derive(Clone)]
pub struct Compiler(OwnedTargetIsa);

/// A function from two words to one.
pub struct Code {
    module: Option<JITModule>,
    entry: unsafe extern "C" fn(u64, u64) -> u64,
}

impl Compiler {
    /// `None` where Cranelift does not support the host, or its words are not 64-bit and little-endian.
    pub fn new() -> Option<Compiler> {
        if !cfg!(all(target_pointer_width = "64", target_endian = "little")) {
            return None;
        }
        let mut flags = settings::builder();
        // The code is made with nothing to spare, so the optimiser would only add to the wait.
        let verifies = if cfg!(debug_assertions) {
            "true"
        } else {
            "false"
        };
        for (flag, value) in [
            ("opt_level", "none"),
            ("enable_verifier", verifies),
            ("is_pic", "false"),
            ("unwind_info", "false"),
        ] {
            flags.set(flag, value).ok()?;
        }
        cranelift_native::builder()
            .ok()?
            .finish(settings::Flags::new(flags))
            .ok()
            .map(Compiler)
    }

    /// `build` starts in the first block, and gets the parameters. It is `None` if the host refuses executable memory.
    pub fn compile(&self, build: impl FnOnce(&mut FunctionBuilder, [Value; 2])) -> Option<Code> {
        let mut module = JITModule::new(JITBuilder::with_isa(
            self.0.clone(),
            default_libcall_names(),
        ));
        let (mut context, mut scratch) = (module.make_context(), FunctionBuilderContext::new());
        context.func.signature = signature(module.make_signature(), 2);
        let id = module
            .declare_anonymous_function(&context.func.signature)
            .ok()?;
        let mut builder = FunctionBuilder::new(&mut context.func, &mut scratch);
        let first = builder.create_block();
        builder.append_block_params_for_function_params(first);
        builder.switch_to_block(first);
        let parameters = [0, 1].map(|at| builder.block_params(first)[at]);
        build(&mut builder, parameters);
        builder.seal_all_blocks();
        builder.finalize(self.0.frontend_config());
        let defined = module.define_function(id, &mut context);
        debug_assert!(defined.is_ok(), "{defined:?}");
        defined.ok()?;
        module.finalize_definitions().ok()?;
        // SAFETY: the function was declared with this signature, in the host's C calling convention.
        let entry = unsafe {
            std::mem::transmute::<*const u8, unsafe extern "C" fn(u64, u64) -> u64>(
                module.get_finalized_function(id),
            )
        };
        Some(Code {
            module: Some(module),
            entry,
        })
    }
}

fn signature(mut signature: Signature, words: usize) -> Signature {
    signature.params = vec![AbiParam::new(I64); words];
    signature.returns = vec![AbiParam::new(I64)];
    signature
}

/// Adds a call to an `extern "C"` function that takes and gives words.
pub fn call(builder: &mut FunctionBuilder, function: *const (), words: &[Value]) -> Value {
    let signature = signature(
        Signature::new(builder.func.signature.call_conv),
        words.len(),
    );
    let (signature, address) = (
        builder.import_signature(signature),
        builder
            .ins()
            .iconst(I64, function.expose_provenance() as i64),
    );
    let call = builder.ins().call_indirect(signature, address, words);
    builder.inst_results(call)[0]
}

impl Code {
    /// # Safety
    /// The words, and whatever addresses were built into the code, must be as its maker requires.
    #[inline(always)]
    pub unsafe fn call(&self, a: u64, b: u64) -> u64 {
        // SAFETY: `module` keeps the code in place, and the caller answers for what it does.
        unsafe { (self.entry)(a, b) }
    }
}

impl Drop for Code {
    fn drop(&mut self) {
        if let Some(module) = self.module.take() {
            // SAFETY: `entry` is the only pointer into it, and goes with it.
            unsafe { module.free_memory() }
        }
    }
}
