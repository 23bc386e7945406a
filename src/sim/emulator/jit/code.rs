//! Compiles Cranelift functions for this computer, owns their code, and runs it.
//!
//! Each kind of code has a type of its own, whose `run` checks that it is given as many words as
//! the code was made for. No check can show that the code then stays within those. The generators
//! in `blocks` and `trace` are trusted for that, as any compiler is. They never use a token's value
//! as a pointer or as an index.

#![allow(unsafe_code)]

use std::sync::{Arc, Weak};

use cranelift_codegen::ir::Value;
use cranelift_codegen::isa::OwnedTargetIsa;
use cranelift_codegen::settings::{self, Configurable};
use cranelift_frontend::{FunctionBuilder, FunctionBuilderContext};
use cranelift_jit::{JITBuilder, JITModule};
use cranelift_module::{Module, default_libcall_names};

use super::builder::word_signature;

pub struct Compiler(OwnedTargetIsa);

/// Every generated function takes three words and returns one.
type Entry = unsafe extern "C" fn(u64, u64, u64) -> u64;

/// Owns the memory of some functions. The option is `None` only while it is dropped.
struct Memory(Option<JITModule>);

// SAFETY: the module is not touched again until it is dropped, and its code is never written.
unsafe impl Sync for Memory {}

impl Drop for Memory {
    fn drop(&mut self) {
        if let Some(module) = self.0.take() {
            // SAFETY: every `Code` that points into the module keeps this alive.
            unsafe { module.free_memory() }
        }
    }
}

#[derive(Clone)]
struct Code {
    entry: Entry,
    memory: Arc<Memory>,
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

    /// Compiles `count` functions. `build` gets the number of each, starts in its entry block, and
    /// gets its parameters. Returns `None` if the host refuses executable memory.
    fn compile_all(
        &self,
        count: usize,
        mut build: impl FnMut(usize, &mut FunctionBuilder, [Value; 3]),
    ) -> Option<Vec<Code>> {
        let jit_builder = JITBuilder::with_isa(self.0.clone(), default_libcall_names());
        let mut memory = Memory(Some(JITModule::new(jit_builder)));
        let module = memory.0.as_mut()?;
        let mut context = module.make_context();
        let mut builder_context = FunctionBuilderContext::new();
        let mut ids = Vec::new();
        for number in 0..count {
            module.clear_context(&mut context);
            context.func.signature = word_signature(self.0.default_call_conv(), 3);
            let id = module
                .declare_anonymous_function(&context.func.signature)
                .ok()?;

            let mut builder = FunctionBuilder::new(&mut context.func, &mut builder_context);
            let entry_block = builder.create_block();
            builder.append_block_params_for_function_params(entry_block);
            builder.switch_to_block(entry_block);
            let parameters = [0, 1, 2].map(|index| builder.block_params(entry_block)[index]);
            build(number, &mut builder, parameters);
            builder.seal_all_blocks();
            builder.finalize(self.0.frontend_config());

            let defined = module.define_function(id, &mut context);
            debug_assert!(defined.is_ok(), "{defined:?}");
            defined.ok()?;
            ids.push(id);
        }
        module.finalize_definitions().ok()?;
        let addresses: Vec<_> = ids
            .into_iter()
            .map(|id| module.get_finalized_function(id))
            .collect();
        let memory = Arc::new(memory);
        let code_at = |address: *const u8| Code {
            // SAFETY: the function was declared with this signature, in the host's C convention.
            entry: unsafe { std::mem::transmute::<*const u8, Entry>(address) },
            memory: Arc::clone(&memory),
        };
        Some(addresses.into_iter().map(code_at).collect())
    }

    /// Compiles one function of two parameters.
    fn compile(&self, build: impl FnOnce(&mut FunctionBuilder, [Value; 2])) -> Option<Code> {
        let mut build = Some(build);
        let build_once = |_, builder: &mut FunctionBuilder, [first, second, _]: [Value; 3]| {
            build.take().expect("there is one function")(builder, [first, second]);
        };
        self.compile_all(1, build_once)?.pop()
    }

    /// Compiles a function for each of `word_counts`. Its parameters are the address of that many
    /// words, the address of 64 bytes that it only reads, and a word. It may use no other memory.
    pub fn compile_blocks(
        &self,
        word_counts: &[usize],
        build: impl FnMut(usize, &mut FunctionBuilder, [Value; 3]),
    ) -> Option<Vec<BlockCode>> {
        let codes = self
            .compile_all(word_counts.len(), build)?
            .into_iter()
            .zip(word_counts);
        Some(
            codes
                .map(|(code, &word_count)| BlockCode { code, word_count })
                .collect(),
        )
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

/// Code that works on the words of the vector engine.
#[derive(Clone)]
pub struct BlockCode {
    code: Code,
    word_count: usize,
}

impl BlockCode {
    /// Panics if there are fewer `words` than the code was made for.
    #[inline(always)]
    pub fn run(&self, words: &mut [u64], bytes: &[u8; 64], word: u64) -> u64 {
        assert!(words.len() >= self.word_count);
        let words = words.as_mut_ptr().expose_provenance();
        let bytes = bytes.as_ptr().expose_provenance();
        // SAFETY: the code uses only `word_count` words and the 64 bytes.
        unsafe { (self.code.entry)(words as u64, bytes as u64, word) }
    }

    #[cfg(test)]
    pub fn is_same_as(&self, other: &BlockCode) -> bool {
        std::ptr::fn_addr_eq(self.code.entry, other.code.entry)
    }

    pub fn downgrade(&self) -> WeakBlockCode {
        WeakBlockCode {
            entry: self.code.entry,
            memory: Arc::downgrade(&self.code.memory),
            word_count: self.word_count,
        }
    }
}

/// A [`BlockCode`] that does not keep its memory alive.
pub struct WeakBlockCode {
    entry: Entry,
    memory: Weak<Memory>,
    word_count: usize,
}

impl WeakBlockCode {
    pub fn upgrade(&self) -> Option<BlockCode> {
        let code = Code {
            entry: self.entry,
            memory: self.memory.upgrade()?,
        };
        Some(BlockCode {
            code,
            word_count: self.word_count,
        })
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
        unsafe { (self.code.entry)(address as u64, count, 0) }
    }
}

#[cfg(test)]
pub struct PureCode(Code);

#[cfg(test)]
impl PureCode {
    pub fn run(&self, a: u64, b: u64) -> u64 {
        // SAFETY: the code uses no memory but its frame, so any two words will do.
        unsafe { (self.0.entry)(a, b, 0) }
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
