//! Takes the lines that a run has printed.

use super::digest::Digest;
use super::run::Run;
use crate::base::value::{Destination, ExceptionKind, Extent, Passage};
use crate::sim::host;

impl Run {
    /// Takes the lines that the program has printed since the last call. A [`Snapshot`] holds those
    /// that have not been taken. In a cluster, these are the lines of node 0. A last line with no
    /// newline is given once the run has ended, or has stopped at an exception.
    ///
    /// ```
    /// let source = r#"fn main(n: i64) { for i in 0..n { print("{} squared is {}", i, i * i) } }"#;
    /// let mut run = csa::Compiler::new().compile(source)?.launch([2i64.into()])?;
    /// run.finish()?;
    /// assert_eq!(run.take_printed(), "0 squared is 0\n1 squared is 1\n");
    /// # Ok::<(), csa::Error>(())
    /// ```
    ///
    /// [`Snapshot`]: crate::Snapshot
    pub fn take_printed(&mut self) -> String {
        self.take_stream(0, Destination::Output)
    }

    /// Takes the lines of every node of a cluster, as [`Run::take_printed`] does for node 0.
    pub fn take_printed_by_nodes(&mut self) -> Vec<String> {
        self.take_stream_of_nodes(Destination::Output)
    }

    /// Takes the lines that a C program has printed to `stderr`, as [`Run::take_printed`] does for
    /// `stdout`.
    pub fn take_printed_to_stderr(&mut self) -> String {
        self.take_stream(0, Destination::Errors)
    }

    /// Does the same as [`Run::take_printed_to_stderr`] for every node of a cluster.
    pub fn take_printed_to_stderr_by_nodes(&mut self) -> Vec<String> {
        self.take_stream_of_nodes(Destination::Errors)
    }

    /// Takes the lines of every node, with those of the two streams in their order.
    pub(crate) fn take_passages(&mut self) -> Vec<Vec<Passage>> {
        let mut nodes = Vec::new();
        for rank in 0..self.context.nodes().count() {
            let extent = self.extent_to_take(rank);
            let passages = self.context.written_text(rank).take(extent);
            if let Some(digest) = &mut self.printed_digest {
                digest.add(rank as u32, &passages);
            }
            nodes.push(passages);
        }
        nodes
    }

    /// Starts a checksum of all that [`Run::take_passages`] takes.
    pub(crate) fn start_digest(&mut self) {
        self.printed_digest = Some(Digest::default());
    }

    /// Takes the lines of the privileged run beside this one, if there is one.
    pub(crate) fn take_printed_beside(&mut self) -> Vec<Passage> {
        self.context.take_lines_beside()
    }

    fn take_stream_of_nodes(&mut self, to: Destination) -> Vec<String> {
        let ranks = 0..self.context.nodes().count();
        ranks.map(|rank| self.take_stream(rank, to)).collect()
    }

    fn take_stream(&mut self, rank: usize, to: Destination) -> String {
        let extent = self.extent_to_take(rank);
        self.context.written_text(rank).take_stream(to, extent)
    }

    fn extent_to_take(&self, rank: usize) -> Extent {
        match &self.last_stop {
            host::Stop::Finished | host::Stop::Deadlock(_) => Extent::Everything,
            host::Stop::Exception(raised) if is_between_prints(raised, rank) => Extent::Characters,
            host::Stop::Paused | host::Stop::Exception(_) => Extent::Lines,
        }
    }
}

/// Returns whether the node has finished each print that it began. That holds for a node that has
/// raised an exception by itself. Any other has been stopped wherever it was.
fn is_between_prints(raised: &host::Exception, rank: usize) -> bool {
    let is_from_outside = matches!(
        raised.kind,
        ExceptionKind::SoftError | ExceptionKind::MemoryFault
    );
    !is_from_outside && raised.rank.unwrap_or(0) as usize == rank
}
