//! Sends the replies of the ports into the rings of their channels.

use super::fanout::Fanout;
use super::ring::Clock;
use super::wheel::{Scheduled, Wheel};
use crate::machine::operator::MAX_OUTPUTS;
use crate::machine::operator::memory_port::{DONE, VALUE};
use crate::sim::emulator::ports::{Port, Replies, Reply};

/// For each connected output of a port, the ends that fill the reserved slots. They trail the
/// unit's own ends, which reserve them.
pub type ReplyEnds<U> = [Option<Fanout<U>>; MAX_OUTPUTS];

pub struct ReplyRings<'a, U> {
    /// In port order.
    ends: &'a [ReplyEnds<U>],
    wheel: &'a mut Wheel<U>,
}

impl<'a, U: Scheduled> ReplyRings<'a, U> {
    #[inline(always)]
    pub fn new(ends: &'a [ReplyEnds<U>], wheel: &'a mut Wheel<U>) -> ReplyRings<'a, U> {
        ReplyRings { ends, wheel }
    }

    #[inline(always)]
    fn fill_reserved_slots(&mut self, port: &Port, output: u8, value: u64, cycle: u64) {
        let Some(fanout) = &self.ends[port.number][usize::from(output)] else {
            return;
        };
        for end in fanout.ends() {
            end.slot().value.set(value);
            end.pass_and_wake(Clock::at(cycle), self.wheel);
        }
    }
}

impl<U: Scheduled> Replies for ReplyRings<'_, U> {
    #[inline(always)]
    fn send_reply(&mut self, port: &Port, reply: Reply) {
        if let Some(value) = reply.value {
            self.fill_reserved_slots(port, VALUE, value, reply.cycle);
        }
        if reply.sends_done {
            self.fill_reserved_slots(port, DONE, 0, reply.cycle);
        }
    }
}
