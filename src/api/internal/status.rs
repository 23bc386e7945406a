//! The ways in which a command, a run or a point of a sweep can end.

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Status {
    #[default]
    Ok,
    /// The run was saved in a snapshot before its end.
    Extracted,
    /// A privileged run has outlasted the user's.
    Running,
    /// The program, an argument or a file is wrong.
    Error,
    Exception,
    Deadlock,
    CycleLimit,
}

impl Status {
    /// Returns the name that JSON and CSV show.
    pub fn name(self) -> &'static str {
        match self {
            Status::Ok => "ok",
            Status::Extracted => "extracted",
            Status::Running => "running",
            Status::Error => "error",
            Status::Exception => "exception",
            Status::Deadlock => "deadlock",
            Status::CycleLimit => "cycle-limit",
        }
    }
}
