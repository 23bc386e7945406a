//! Makes dependency tokens, and gives instructions the results that carry them.

use crate::ir::{Builder, Inst, Op, Region, Type, Value};

impl Builder {
    /// Returns one token that comes after all of `tokens`.
    pub(super) fn join_tokens(&mut self, tokens: &[Value]) -> Value {
        match tokens {
            [] => self.zero(Type::Token),
            [token] => *token,
            _ => self.simple(Op::After, tokens, Type::Token),
        }
    }

    /// Does the same at the end of `region`.
    pub(super) fn join_tokens_at_end(&mut self, region: &mut Region, tokens: &[Value]) -> Value {
        self.append_to(&mut region.insts, |builder| builder.join_tokens(tokens))
    }

    pub(super) fn add_token_result(&mut self, inst: &mut Inst) -> Value {
        let token = self.value(Type::Token);
        inst.results.push(token);
        token
    }

    /// Returns the token of an instruction without regions, and adds one if it has none. A fence is
    /// in several classes, and has one token for them all. A release has its token from the start.
    pub(super) fn token_of(&mut self, inst: &mut Inst) -> Value {
        match inst.results.last() {
            Some(&token) if self.types[token] == Type::Token => token,
            _ => self.add_token_result(inst),
        }
    }

    /// Makes one lane of `lanes` yield `token` too, and returns the result that stands for it.
    pub(super) fn yield_from_lane(&mut self, lanes: &mut Inst, lane: usize, token: Value) -> Value {
        // The results stand lane after lane.
        let so_far = &lanes.regions[..=lane];
        let position = so_far.iter().map(|region| region.yields.len()).sum();
        let result = self.value(Type::Token);
        lanes.regions[lane].yields.push(token);
        lanes.results.insert(position, result);
        result
    }
}
