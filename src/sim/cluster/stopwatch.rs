//! Times messages between nodes that do nothing else.

use super::{Call, Interconnect, Nodes};
use crate::base::value::{ClusterOp, Exchange, Mistake, Misuse, Request, ScalarType};

/// Each flow writes to a range of addresses of its own, this far from the next.
const FLOW_BYTES: u64 = 1 << 40;

struct Stopwatch(Vec<u64>);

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
        self.0[(address / FLOW_BYTES - 1) as usize] = time;
        Ok(())
    }

    fn reply(&mut self, _: u32, _: u64, _: u32, _: u64) {}

    fn raise(&mut self, _: u32, _: u64, _: u32, _: Misuse) {}
}

/// For each flow from one node to another, the cycles until a `put` of so many bytes is in the other's memory. All
/// start at once. It is `None` if the host has no room for them.
pub fn time_puts(
    mut interconnect: Interconnect,
    flows: &[(u32, u32)],
    bytes: u64,
) -> Option<Vec<u64>> {
    for (&(from, to), flow) in flows.iter().zip(1..) {
        let op = ClusterOp {
            exchange: Exchange::Put,
            element: ScalarType::U8,
        };
        let request = Request {
            op,
            operands: [0, 0, bytes, to.into(), flow * FLOW_BYTES, 0],
        };
        interconnect.submit(
            from,
            0,
            Call {
                operator: 0,
                request,
            },
            Ok(()),
        );
    }
    let mut stopwatch = Stopwatch(vec![0; flows.len()]);
    while let Some(end) = interconnect
        .next_time()
        .map(|time| time + interconnect.lookahead())
    {
        interconnect.affect(end, &mut stopwatch);
        interconnect.advance(end);
    }
    Some(stopwatch.0).filter(|times| !times.contains(&0))
}
