//! Holds the packets between tiles for a trace of the network.
//!
//! The engine's own recorder is lost whenever the host changes the state or the phase. So the host
//! starts that recorder before each call of the engine, and moves its packets here afterwards.

use crate::machine::network::TracedPacket;
use crate::sim::emulator::Emulator;

#[derive(Default)]
pub struct TileTrace {
    /// It is `None` unless a trace was asked for.
    packets: Option<Vec<TracedPacket>>,
    /// The packets of all earlier cycles have been collected.
    next_cycle: u64,
}

impl TileTrace {
    pub fn start(&mut self) {
        self.packets = Some(Vec::new());
    }

    pub fn finish(&mut self) -> Vec<TracedPacket> {
        self.packets.take().unwrap_or_default()
    }

    /// Calls `run`, and collects the packets that the engine sends meanwhile.
    pub fn record<T>(&mut self, engine: &mut Emulator, run: impl FnOnce(&mut Emulator) -> T) -> T {
        let Some(packets) = &mut self.packets else {
            return run(engine);
        };
        if let Some(recorder) = engine.packet_recorder() {
            recorder.start();
        }
        let outcome = run(engine);
        if let Some(recorder) = engine.packet_recorder() {
            // After a roll-back, some cycles run again and send the same packets.
            let is_new = |packet: &TracedPacket| packet.cycle >= self.next_cycle;
            packets.extend(recorder.finish().into_iter().filter(is_new));
        }
        if let Some(last) = packets.last() {
            self.next_cycle = last.cycle + 1;
        }
        outcome
    }
}
