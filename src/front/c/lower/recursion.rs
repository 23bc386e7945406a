//! Calls of functions that may call themselves.
//!
//! The functions of one recursion cannot have a copy for each call. So each is lowered once for
//! each way into the recursion, and all its calls there agree on one *interface*: the slots that
//! are its parameters and its results. The interface is a fact, which grows from round to round.

use super::facts::Input;
use super::lowerer::{Event, Lowerer};
use super::objects::{Context, ContextData};
use super::slots::Slot;
use super::words::{Shape, Word};
use crate::front::c::tree::Function;
use crate::ir::{self, Func, Op, Region, Value};

impl Lowerer<'_> {
    pub fn is_in_recursion(&self) -> bool {
        self.round.frames.iter().any(|it| it.recursion.is_some())
    }

    /// `call` is the context of this call, which counts only if the call enters the recursion.
    pub fn call_recursive(&mut self, function: Function, call: Context) {
        let recursion = match self.objects.contexts.data[self.current().context] {
            ContextData::Recursive(own, caller)
                if self.recursions.are_together(caller, function) =>
            {
                self.round.events.push(Event::Recursion);
                own
            }
            _ => call,
        };
        let context = self
            .objects
            .contexts
            .id(ContextData::Recursive(recursion, function));
        let func = match self.round.recursive_funcs.get(&context) {
            Some(&func) => func,
            None => self.lower_recursive(function, context, recursion),
        };

        let interface = self.facts.interfaces.entry(context).or_default().clone();
        let mut args = Vec::new();
        for (slot, input) in interface.inputs {
            let word = self.read(slot);
            let shape = self.shape(word);
            self.learn_input(context, slot, word, shape);
            self.note_crossing(word, recursion);
            if let Input::Varying(_) = input {
                args.push(word);
            }
        }
        self.add_call(func, function, &args, &Vec::from_iter(interface.outputs));
    }

    fn lower_recursive(
        &mut self,
        function: Function,
        context: Context,
        recursion: Context,
    ) -> Func {
        let func = self.round.output.functions.push(ir::Function::default());
        self.round.recursive_funcs.insert(context, func);
        self.enter_function(function, context);
        self.frame().recursion = Some(recursion);
        let depth = self.round.frames.len() - 1;
        for (slot, input) in self
            .facts
            .interfaces
            .entry(context)
            .or_default()
            .inputs
            .clone()
        {
            match input {
                Input::Fixed(word) => _ = self.frame().inputs.insert(slot, word),
                Input::Varying(shape) => _ = self.add_parameter(depth, slot, shape),
            }
        }

        for (slot, word) in self.lower_function(function) {
            // The allocations that are in no arena end with the call.
            if !matches!(slot, Slot::Of(..)) || !self.starts_afresh(self.current(), slot) {
                self.note_crossing(word, recursion);
                self.learn_output(context, slot, word);
            }
        }
        let outputs = self.facts.interfaces[&context].outputs.clone();
        let results: Vec<Word> = outputs.into_iter().map(|it| self.output(it)).collect();
        let mut built = self.leave_function(function, &results);
        let yields = built.body.yields.clone();
        let is_of_recursion = |callee: Func| self.is_of_recursion(callee, recursion);
        mark_tail_calls(&mut built.body, &yields, &is_of_recursion);
        self.round.output.functions[func] = built;
        func
    }

    /// A function that never returns has no word for its result.
    fn output(&mut self, (slot, shape): (Slot, Shape)) -> Word {
        match slot {
            Slot::Result(_) if self.current().slots.get(slot).is_none() => {
                Word::constant(shape.ty().representation(), 0)
            }
            _ => self.read(slot),
        }
    }

    fn is_of_recursion(&self, func: Func, recursion: Context) -> bool {
        self.round.recursive_funcs.iter().any(|(&context, &own)| {
            let context = self.objects.contexts.data[context];
            own == func && matches!(context, ContextData::Recursive(it, _) if it == recursion)
        })
    }

    /// Notes that a call has `word` in one of the slots that its function reads.
    pub fn learn_input(&mut self, context: Context, slot: Slot, word: Word, shape: Shape) {
        let known = self
            .facts
            .interfaces
            .entry(context)
            .or_default()
            .inputs
            .get(&slot)
            .copied();
        let input = match known {
            None if word.computed().is_none() => Input::Fixed(word),
            None => Input::Varying(shape),
            Some(Input::Fixed(fixed)) if fixed == word => Input::Fixed(word),
            Some(Input::Fixed(fixed)) => {
                let earlier = self.shape(fixed);
                Input::Varying(self.join(earlier, shape))
            }
            Some(Input::Varying(earlier)) => Input::Varying(self.join(earlier, shape)),
        };
        self.facts
            .interfaces
            .entry(context)
            .or_default()
            .inputs
            .insert(slot, input);
        self.facts.mark_grown(known != Some(input));
    }

    fn learn_output(&mut self, context: Context, slot: Slot, word: Word) {
        let known = self.facts.interfaces[&context].outputs.get(&slot).copied();
        let shape = self.shape(word);
        let shape = self.join(known.unwrap_or(shape), shape);
        self.facts
            .interfaces
            .entry(context)
            .or_default()
            .outputs
            .insert(slot, shape);
        self.facts.mark_grown(known != Some(shape));
    }

    /// If a pointer goes from one call of a recursion to another, and the recursion has made what
    /// it points to, then several of those may be alive.
    fn note_crossing(&mut self, word: Word, recursion: Context) {
        for target in self.targets(word) {
            if let Some(object) = self.objects.object_of(target)
                && self.objects.is_within(object, recursion)
            {
                self.facts.add_arena(object);
            }
        }
    }
}

/// Marks the calls that end a region and give its `results`, so that they take no stack.
fn mark_tail_calls(
    region: &mut Region,
    results: &[Value],
    is_of_recursion: &impl Fn(Func) -> bool,
) {
    let Some(last) = region.insts.last_mut() else {
        return;
    };
    match &mut last.op {
        Op::Call { callee, tail, .. } => {
            *tail = is_of_recursion(*callee) && last.results[..] == *results
        }
        Op::If => {
            let position = |result: &Value| last.results.iter().position(|it| it == result);
            let Some(positions) = results.iter().map(position).collect::<Option<Vec<usize>>>()
            else {
                return;
            };
            for arm in &mut last.regions {
                let results: Vec<Value> = positions.iter().map(|&it| arm.yields[it]).collect();
                mark_tail_calls(arm, &results, is_of_recursion);
            }
        }
        _ => {}
    }
}
