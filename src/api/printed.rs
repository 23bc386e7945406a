//! Takes the lines that a run has printed.

use super::run::Run;
use crate::sim::host;

impl Run {
    /// Takes the lines that the program has printed since the last call. A [`Snapshot`] holds those
    /// that have not been taken. In a cluster, these are the lines of node 0.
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
        self.take_printed_by(0)
    }

    /// Takes the lines of every node of a cluster, as [`Run::take_printed`] does for node 0.
    pub fn take_printed_by_nodes(&mut self) -> Vec<String> {
        let ranks = 0..self.context.nodes().count();
        ranks.map(|rank| self.take_printed_by(rank)).collect()
    }

    /// Takes the lines of the privileged run beside this one, if there is one.
    pub(crate) fn take_printed_beside(&mut self) -> String {
        self.context.take_lines_beside()
    }

    fn take_printed_by(&mut self, rank: usize) -> String {
        let text = self.context.written_text(rank);
        // A graph may leave its last line open.
        let lines = match self.last_stop {
            host::Stop::Finished | host::Stop::Deadlock(_) => text.take_all(),
            host::Stop::Paused | host::Stop::Exception(_) => text.take_lines(),
        };
        self.printed_digest.add(rank as u32, &lines);
        lines
    }
}
