//! Switch allocation and traversal: each input and each output of a switch passes at most one flit
//! in a cycle.
//!
//! A lane can send if it holds a virtual channel, has a flit and a credit for it, and the output
//! link is free. The allocator is *separable* and *input-first*, with one iteration:
//!
//! 1. Each input picks one of its lanes that can send.
//! 2. Each output picks one of the inputs whose pick is for it.
//!
//! Both choices are round robin, and the pointers move only when a flit crosses, as in iSLIP. An
//! output is granted for one cycle at a time, so no packet holds the switch while it waits.
//!
//! The simulator spends most of its time here, so all routers are allocated together, in passes
//! over one list of bids. For each kind of arbiter, one pass records the best turn that any bid has
//! there, and the next pass keeps the bid with that turn. The passes avoid branches that depend on
//! who wins, and hold the tables as slices so that their addresses stay in registers.

use std::hint::select_unpredictable;
use std::mem::take;

use super::network::Network;
use super::numbering::turn;
use super::state::{Bid, Channel, NEVER};
use super::vectors::retain_branchless;
use crate::machine::network::settings::MAX_VCS;

impl<P: Clone> Network<P> {
    pub(super) fn cross_switches(&mut self) {
        let mut bids = take(&mut self.scratch.bids);
        self.collect_bids(&mut bids);
        self.arbitrate(&mut bids);
        if !bids.is_empty() {
            self.send_flits(&mut bids);
        }
        // The bids that are left sent a tail. They are in the order of their positions, and taking
        // the last first means that `swap_remove` moves no lane that is still to be removed.
        while let Some(tail) = bids.pop() {
            self.work.sending.swap_remove(tail.position as usize);
            self.mark_free(tail.target);
            self.start_next_packet(tail.lane);
        }
        self.scratch.bids = bids;
    }

    /// Makes a bid for each `Holding` lane, and records the best turn at each input. A lane that
    /// cannot send gets the turn `NEVER`.
    fn collect_bids(&mut self, bids: &mut Vec<Bid>) {
        let numbering = self.numbering;
        let bus_arbiters = &self.bus_arbiters[..];
        let now = self.now;
        let links_are_always_free = self.settings.flit_cycles <= 1;
        let lanes = &self.lanes.0[..];
        let credits = &self.credits.0[..];
        let channels = &mut self.channels.0[..];

        let make_bid = move |(position, &lane): (usize, &u32)| {
            let state = &lanes[lane as usize];
            let target = state.target;
            let output = numbering.channel(target);
            let arbiter = arbiter_for(bus_arbiters, output);
            let is_free = links_are_always_free || channels[arbiter as usize].free_at <= now;
            let has_flit_and_credit = state.flits.min(credits[target as usize]) > 0;

            let input = &mut channels[numbering.channel(lane) as usize];
            let lane_turn = turn_at_input(input, numbering.vc(lane), output);
            let turn = select_unpredictable(has_flit_and_credit & is_free, lane_turn, NEVER);
            input.best_lane_turn = input.best_lane_turn.min(turn);
            Bid {
                position: position as u32,
                lane,
                target,
                turn,
            }
        };
        bids.extend(self.work.sending.iter().enumerate().map(make_bid));
    }

    /// Keeps the bids that win first at their input and then at their output.
    fn arbitrate(&mut self, bids: &mut Vec<Bid>) {
        let numbering = self.numbering;
        let bus_arbiters = &self.bus_arbiters[..];
        let channels = &mut self.channels.0[..];
        let input_of = move |bid: Bid| numbering.channel(bid.lane);
        let arbiter_of = move |bid: Bid| arbiter_for(bus_arbiters, numbering.channel(bid.target));

        retain_branchless(bids, |bid| {
            let best_turn = channels[input_of(bid) as usize].best_lane_turn;
            (bid.turn == best_turn) & (bid.turn != NEVER)
        });
        for bid in bids.iter_mut() {
            let input = input_of(*bid);
            channels[input as usize].best_lane_turn = NEVER;
            let arbiter = &mut channels[arbiter_of(*bid) as usize];
            bid.turn = turn(input, arbiter.input_pointer);
            arbiter.best_input_turn = arbiter.best_input_turn.min(bid.turn);
        }
        retain_branchless(bids, |bid| {
            bid.turn == channels[arbiter_of(bid) as usize].best_input_turn
        });
    }

    /// Sends a flit for each winner and moves the arbiters' pointers past it. Only the winners
    /// whose flit was a tail stay in the list.
    fn send_flits(&mut self, winners: &mut Vec<Bid>) {
        let arrival = self.now + u64::from(self.timing.traversal_delay);
        let targets = winners.iter().map(|bid| bid.target);
        self.flits_from_routers.due_at(arrival).extend(targets);

        let numbering = self.numbering;
        let bus_arbiters = &self.bus_arbiters[..];
        let free_at = self.now + u64::from(self.settings.flit_cycles);
        let returning_credits = self.returning_credits.due_at(self.credit_due());
        let lanes = &mut self.lanes.0[..];
        let credits = &mut self.credits.0[..];
        let channels = &mut self.channels.0[..];
        retain_branchless(winners, |Bid { lane, target, .. }| {
            let input = numbering.channel(lane);
            let output = numbering.channel(target);

            let input_channel = &mut channels[input as usize];
            input_channel.vc_pointer = numbering.vc(lane) + 1;
            input_channel.output_pointer = output + 1;
            let arbiter = &mut channels[arbiter_for(bus_arbiters, output) as usize];
            arbiter.input_pointer = input + 1;
            arbiter.best_input_turn = NEVER;
            arbiter.free_at = free_at;

            channels[output as usize].carried += 1;
            credits[target as usize] -= 1;
            let state = &mut lanes[lane as usize];
            if numbering.is_central(lane) {
                // This flit's credit went back when it entered the central queue.
                state.flits -= 1;
                self.central_flits[self.routes.wiring.router_with_output(output)] -= 1;
            } else {
                state.release_flit(lane, returning_credits);
            }
            state.sent += 1;
            state.sent == state.length
        });
    }
}

/// Returns the link whose arbiter decides for this output.
#[inline]
fn arbiter_for(bus_arbiters: &[u32], output: u32) -> u32 {
    bus_arbiters.get(output as usize).copied().unwrap_or(output)
}

/// Returns a lane's turn at its input. The input goes round the outputs, and within one output it
/// goes round the virtual channels that want it.
///
/// The top bit is cleared, so that no turn equals `NEVER`. That leaves 26 bits for the output's
/// turn, and the limit on a network's buffers keeps the number of links well below that.
#[inline]
fn turn_at_input(input: &Channel, vc: u32, output: u32) -> u32 {
    let output_turn = turn(output, input.output_pointer);
    let vc_turn = turn(vc, input.vc_pointer) % MAX_VCS;
    (output_turn << MAX_VCS.ilog2() | vc_turn) & (NEVER >> 1)
}
