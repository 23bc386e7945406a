//! Compiles Cranelift functions for this computer, owns their code, and runs it.
//!
//! `TraceCode::run` checks that it is given the length of buffer that the code was made for. No
//! check can show that the code then stays within that buffer. The generator in `trace` is trusted
//! for that, as any compiler is. It never uses a token's value as a pointer or as an index.

#![allow(unsafe_code)]

use cranelift_codegen::ir::Value;
use cranelift_codegen::isa::OwnedTargetIsa;
use cranelift_codegen::settings::{self, Configurable};
use cranelift_frontend::{FunctionBuilder, FunctionBuilderContext};
use cranelift_jit::{JITBuilder, JITModule};
use cranelift_module::{Module, default_libcall_names};

use super::builder::word_signature;

pub struct Compiler(OwnedTargetIsa);

/// Every generated function takes two words and returns one.
type Entry = unsafe extern "C" fn(u64, u64) -> u64;

struct Code {
    /// It is `None` only while it is dropped.
    module: Option<JITModule>,
    entry: Entry,
}

impl Drop for Code {
    fn drop(&mut self) {
        if let Some(module) = self.module.take() {
            // SAFETY: `entry` is the only pointer into the module's memory, and is dropped too.
            unsafe { module.free_memory() }
        }
    }
}

impl Compiler {
    /// Returns `None` if Cranelift does not support the host, or if the host's words are not 64-bit
    /// and little-endian.
    pub fn new() -> Option<Compiler> {
        if !cfg!(all(target_pointer_width = "64", target_endian = "little")) {
            return None;
        }
        let mut flags = settings::builder();
        // The generators leave nothing to remove, so the optimiser would only add to the wait.
        flags.set("opt_level", "none").ok()?;
        let verifies = cfg!(debug_assertions).to_string();
        flags.set("enable_verifier", &verifies).ok()?;
        flags.set("is_pic", "false").ok()?;
        flags.set("unwind_info", "false").ok()?;
        // A long trace makes a frame of many pages, which could reach past the guard page at the
        // end of the stack. Probes touch the pages in order, and inline ones need no library.
        flags.set("enable_probestack", "true").ok()?;
        flags.set("probestack_strategy", "inline").ok()?;
        let host = cranelift_native::builder().ok()?;
        host.finish(settings::Flags::new(flags)).ok().map(Compiler)
    }

    /// `build` starts in the entry block, and gets the two parameters. Returns `None` if the host
    /// refuses executable memory.
    fn compile(&self, build: impl FnOnce(&mut FunctionBuilder, [Value; 2])) -> Option<Code> {
        let jit_builder = JITBuilder::with_isa(self.0.clone(), default_libcall_names());
        let mut module = JITModule::new(jit_builder);
        let mut context = module.make_context();
        context.func.signature = word_signature(self.0.default_call_conv(), 2);
        let id = module
            .declare_anonymous_function(&context.func.signature)
            .ok()?;

        let mut builder_context = FunctionBuilderContext::new();
        let mut builder = FunctionBuilder::new(&mut context.func, &mut builder_context);
        let entry_block = builder.create_block();
        builder.append_block_params_for_function_params(entry_block);
        builder.switch_to_block(entry_block);
        let parameters = [0, 1].map(|index| builder.block_params(entry_block)[index]);
        build(&mut builder, parameters);
        builder.seal_all_blocks();
        builder.finalize(self.0.frontend_config());

        let defined = module.define_function(id, &mut context);
        debug_assert!(defined.is_ok(), "{defined:?}");
        defined.ok()?;
        module.finalize_definitions().ok()?;
        let address = module.get_finalized_function(id);
        // SAFETY: the function was declared with this signature, in the host's C convention.
        let entry = unsafe { std::mem::transmute::<*const u8, Entry>(address) };
        Some(Code {
            module: Some(module),
            entry,
        })
    }

    /// Compiles a function of the address of `buffer_words` words, and a count. It may use no other
    /// memory.
    pub fn compile_trace(
        &self,
        buffer_words: usize,
        build: impl FnOnce(&mut FunctionBuilder, [Value; 2]),
    ) -> Option<TraceCode> {
        Some(TraceCode {
            code: self.compile(build)?,
            buffer_words,
        })
    }

    /// Compiles a function that uses no memory but its own frame.
    #[cfg(test)]
    pub fn compile_pure(
        &self,
        build: impl FnOnce(&mut FunctionBuilder, [Value; 2]),
    ) -> Option<PureCode> {
        self.compile(build).map(PureCode)
    }
}

/// Code that works on a buffer of words alone.
pub struct TraceCode {
    code: Code,
    buffer_words: usize,
}

impl TraceCode {
    /// Panics if `buffer` does not have the length that the code was made for.
    #[inline(always)]
    pub fn run(&self, buffer: &mut [u64], count: u64) -> u64 {
        assert!(buffer.len() == self.buffer_words);
        let address = buffer.as_mut_ptr().expose_provenance();
        // SAFETY: the code reads and writes only `buffer_words` words from this address.
        unsafe { (self.code.entry)(address as u64, count) }
    }
}

#[cfg(test)]
pub struct PureCode(Code);

#[cfg(test)]
impl PureCode {
    pub fn run(&self, a: u64, b: u64) -> u64 {
        // SAFETY: the code uses no memory but its frame, so any two words will do.
        unsafe { (self.0.entry)(a, b) }
    }
}

#[cfg(test)]
mod tests {
    use cranelift_codegen::ir::{InstBuilder, MemFlagsData, StackSlotData, StackSlotKind, types};

    use super::*;

    #[test]
    fn a_frame_of_many_pages_is_probed() {
        let Some(compiler) = Compiler::new() else {
            return;
        };
        assert!(compiler.0.flags().enable_probestack());
        // Probes that needed a library function would fail to link here.
        let code = compiler.compile_pure(|builder, [a, b]| {
            let frame = StackSlotData::new(StackSlotKind::ExplicitSlot, 256 * 1024, 3);
            let slot = builder.create_sized_stack_slot(frame);
            let lowest = builder.ins().stack_addr(types::I64, slot, 0);
            builder.ins().store(MemFlagsData::trusted(), a, lowest, 0);
            let stored = builder
                .ins()
                .load(types::I64, MemFlagsData::trusted(), lowest, 0);
            let sum = builder.ins().iadd(stored, b);
            builder.ins().return_(&[sum]);
        });
        assert_eq!(code.unwrap().run(40, 2), 42);
    }
}
