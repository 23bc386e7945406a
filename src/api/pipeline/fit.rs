//! Makes one configuration of a piece of a program: optimises, lowers and maps it.
//!
//! When optimising for speed, the compiler plans copies of loop bodies from estimates of what they
//! take. If the graph then does not map, it plans again for a smaller share of the fabric.

use super::options::{CompileOptions, CompiledPhase, Mapping};
use crate::back::lower::{self, Lowered};
use crate::back::map::{self, Effort};
use crate::base::source::{Diagnostic, Sources};
use crate::ir::phases::Piece;
use crate::ir::{
    self, Copies, Costs, Flat, FreshMemory, Level, Optimised, PassDump, PassOptions, Remark, Stage,
};
use crate::machine::config::Configuration;
use crate::machine::graph::{Graph, SourceMap};

/// What is left of the planned share of the fabric after each attempt that does not map.
const STEPS_BACK: [f64; 5] = [0.9, 0.8, 0.7, 0.6, 0.5];

/// A phase, and what the optimiser has said of it.
pub struct Fitted {
    pub phase: CompiledPhase,
    pub remarks: Vec<Remark>,
}

#[derive(Clone, Copy)]
pub struct Job<'a> {
    pub options: &'a CompileOptions,
    pub sources: &'a Sources,
    pub mapping: Mapping,
    pub fresh_memory: FreshMemory,
    /// An unmapped graph is refused too, if the fabric lacks the sites for it.
    pub must_fit: bool,
}

impl<'a> Job<'a> {
    /// Returns the fastest graph that fits the fabric, or else the smallest.
    ///
    /// `dumps` gets the IR after the passes of `CompileOptions::print_after`, from the last
    /// attempt: the one that is kept, or the one whose error is returned.
    pub fn fit(&self, piece: &Piece, dumps: &mut Vec<PassDump>) -> Result<Fitted, Diagnostic> {
        if self.options.level == Level::Speed
            && let Some(fitted) = self.fastest_that_fits(piece, dumps)
        {
            return Ok(fitted);
        }
        self.smallest(piece, dumps)
    }

    fn fastest_that_fits(&self, piece: &Piece, dumps: &mut Vec<PassDump>) -> Option<Fitted> {
        let fabric = &self.options.fabric;
        let mut copies = Copies::Fill(1.0);
        let mut steps_back = STEPS_BACK.into_iter();
        // Why the first plan failed, once it has.
        let mut setback: Option<String> = None;
        loop {
            let mut excess = 1.0;
            let options = self.pass_options(Level::Speed, copies);
            if let Ok(optimised) = optimise(piece, Stage::Finished, options, dumps) {
                // A limit that is lower, but not below the copies made, would change nothing.
                copies = match (copies, optimised.copies_added) {
                    (Copies::Fill(allowed), Copies::Fill(taken)) => {
                        Copies::Fill(allowed.min(taken))
                    }
                    (_, added) => added,
                };
                let lowered = lower::lower(&optimised.flat, Level::Speed, fabric);
                // Fewer copies cost less speed than the mapper's last resort does.
                let effort = match copies {
                    Copies::Fill(_) | Copies::ShortLoops => Effort::FastDesignsOnly,
                    Copies::None => Effort::Full,
                };
                if let Some(shortage) = map::shortage(&lowered.graph, fabric) {
                    excess = shortage.needed as f64 / shortage.present.max(1) as f64;
                    let lacking = shortage.pool.description();
                    setback.get_or_insert(format!("needed more {lacking}"));
                } else if let Ok(mut fitted) = self.finish_kernel(lowered, optimised, effort) {
                    let remark = setback.map(|why| stepped_back(&piece.flat, &why));
                    fitted.remarks.extend(remark);
                    return Some(fitted);
                } else {
                    setback.get_or_insert("did not route".to_owned());
                }
            }
            copies = match (copies, steps_back.next()) {
                (Copies::Fill(share), Some(step)) => Copies::Fill(share * step.min(1.0 / excess)),
                (Copies::Fill(_), None) => Copies::ShortLoops,
                (Copies::ShortLoops, _) => Copies::None,
                (Copies::None, _) => return None,
            };
        }
    }

    /// Returns the level at which the graph is smallest, of those that the options allow.
    pub fn smallest_level(&self) -> Level {
        match self.options.level {
            Level::Plain => Level::Plain,
            Level::Size | Level::Speed => Level::Size,
        }
    }

    pub fn smallest(&self, piece: &Piece, dumps: &mut Vec<PassDump>) -> Result<Fitted, Diagnostic> {
        let level = self.smallest_level();
        let options = self.pass_options(level, Copies::None);
        let optimised = optimise(piece, Stage::Finished, options, dumps)?;
        let lowered = lower::lower(&optimised.flat, level, &self.options.fabric);
        self.finish_kernel(lowered, optimised, Effort::Full)
    }

    /// Returns whether the fabric has the sites for a piece. It neither places nor routes.
    pub fn has_sites_for(&self, piece: &Piece, level: Level) -> bool {
        let options = self.pass_options(level, Copies::None);
        let optimised = optimise(piece, Stage::Finished, options, &mut Vec::new());
        optimised.is_ok_and(|optimised| {
            let graph = lower::lower(&optimised.flat, level, &self.options.fabric).graph;
            self.check_fit(&graph).is_ok()
        })
    }

    fn check_fit(&self, graph: &Graph) -> Result<(), Diagnostic> {
        if self.mapping == Mapping::Unmapped && !self.must_fit {
            return Ok(());
        }
        map::check_fit(graph, &self.options.fabric, self.sources)
    }

    pub fn pass_options(&self, level: Level, copies: Copies) -> PassOptions<'a> {
        PassOptions {
            level,
            fast_math: self.options.fast_math,
            copies,
            fresh_memory: self.fresh_memory,
            expects_phases: false,
            costs: Costs::of(&self.options.fabric),
            skip: &self.options.skip_passes,
            print_after: &self.options.print_after,
            sources: self.sources,
        }
    }

    /// Maps the graph, if that is wanted.
    pub fn finish(&self, graph: Graph, effort: Effort) -> Result<CompiledPhase, Diagnostic> {
        let configuration = match self.mapping {
            Mapping::Unmapped => self.check_fit(&graph).map(|()| None)?,
            Mapping::Mapped => Some(configure(&graph, self.options, self.sources, effort)?),
        };
        Ok(CompiledPhase {
            ir: None,
            graph,
            source_map: None,
            configuration,
        })
    }

    /// Maps the graph of a kernel, and adds what is known of its source.
    fn finish_kernel(
        &self,
        lowered: Lowered,
        optimised: Optimised,
        effort: Effort,
    ) -> Result<Fitted, Diagnostic> {
        let mut phase = self.finish(lowered.graph, effort)?;
        phase.ir = Some(optimised.flat);
        phase.source_map = Some(SourceMap {
            constants: self.options.constants.clone(),
            ..lowered.source_map
        });
        if let Some(configuration) = &mut phase.configuration {
            configuration.debug.source_map = phase.source_map.clone();
        }
        Ok(Fitted {
            phase,
            remarks: optimised.remarks,
        })
    }
}

/// Brings a copy of a piece to `stage`. It replaces what `dumps` held.
pub fn optimise(
    piece: &Piece,
    stage: Stage,
    options: PassOptions,
    dumps: &mut Vec<PassDump>,
) -> Result<Optimised, Diagnostic> {
    dumps.clear();
    ir::optimise(piece.flat.clone(), piece.stage..=stage, options, dumps)
}

fn stepped_back(flat: &Flat, why: &str) -> Remark {
    Remark {
        span: flat.span,
        transformation: None,
        message: format!("made fewer copies of loops than first planned, because those {why}"),
    }
}

/// Places and routes, and has the result checked.
pub fn configure(
    graph: &Graph,
    options: &CompileOptions,
    sources: &Sources,
    effort: Effort,
) -> Result<Configuration, Diagnostic> {
    let configuration = map::map(graph, &options.fabric, sources, options.seed, effort)?;
    if let Err(problem) = map::check(graph, &configuration) {
        panic!("the mapper made a wrong configuration: {problem}");
    }
    Ok(configuration)
}
