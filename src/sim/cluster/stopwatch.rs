//! Times `put`s between nodes that do nothing else. A stand-in for the accelerators supplies zeros,
//! and notes when they are written.

use super::effects::Nodes;
use super::interconnect::Interconnect;
use super::messages::Call;
use crate::base::value::{ClusterOp, Exchange, Mistake, Misuse, Request, ScalarType};

/// Flow `n` writes from the address `(n + 1) * FLOW_STRIDE` on, so an address tells its flow. No
/// flow writes to address 0, where all read, so none is a `put` onto itself.
const FLOW_STRIDE: u64 = 1 << 40;

/// The two nodes of one `put`.
pub struct Flow {
    pub from: u32,
    pub to: u32,
}

struct Stopwatch {
    /// For each flow, when it was written.
    written_at: Vec<Option<u64>>,
}

impl Nodes for Stopwatch {
    fn read(&mut self, _: u32, _: u64, _: u64, bytes: u64) -> Result<Vec<u8>, Misuse> {
        let mut zeros = Vec::new();
        zeros
            .try_reserve_exact(bytes as usize)
            .map_err(|_| Misuse(Mistake::HostIsFull, bytes, 0))?;
        zeros.resize(bytes as usize, 0);
        Ok(zeros)
    }

    fn write(&mut self, _: u32, time: u64, address: u64, _: &[u8]) -> Result<(), Misuse> {
        let flow = address / FLOW_STRIDE - 1;
        self.written_at[flow as usize] = Some(time);
        Ok(())
    }

    fn reply(&mut self, _: u32, _: u64, _: u32, _: u64) {}

    fn raise(&mut self, _: u32, _: u64, _: u32, _: Misuse) {}
}

/// Starts a `put` of `bytes` for every flow at once, and returns the cycles until each is in its
/// receiver's memory. Returns `None` if this computer has too little memory for the bytes.
pub fn time_puts(mut interconnect: Interconnect, flows: &[Flow], bytes: u64) -> Option<Vec<u64>> {
    for (number, flow) in (0..).zip(flows) {
        let call = put_call(bytes, flow.to, (number + 1) * FLOW_STRIDE);
        interconnect.submit(flow.from, 0, call, Ok(()));
    }
    let mut stopwatch = Stopwatch {
        written_at: vec![None; flows.len()],
    };
    while let Some(time) = interconnect.next_time() {
        let end = time + interconnect.lookahead();
        interconnect.affect(end, &mut stopwatch);
        interconnect.advance(end);
    }
    stopwatch.written_at.into_iter().collect()
}

/// Returns a call that puts `bytes` from address 0 to `remote_base` on the node `to`.
fn put_call(bytes: u64, to: u32, remote_base: u64) -> Call {
    let op = ClusterOp {
        exchange: Exchange::Put,
        element: ScalarType::U8,
    };
    // The order is that of `Exchange::inputs`: base, index, count, node, remote base and index.
    let operands = [0, 0, bytes, to.into(), remote_base, 0];
    Call {
        operator: 0,
        request: Request { op, operands },
    }
}
