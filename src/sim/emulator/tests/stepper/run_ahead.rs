//! Decides how an `ahead`, a `cursor` or a `dispatch` fires, as `decide` does for the others.

use super::decide::{Decision, Firing};
use crate::machine::operator::{ahead_port, cursor_port, dispatch_port};
use crate::sim::emulator::state::Activity;

impl Decision<'_> {
    pub(super) fn ahead(&self, firing: &mut Firing, least: u64, most: u64) -> Option<()> {
        let wanted_lead = |tests: u64| most.min(least + tests / 2);
        let (mut lead, mut tests) = (1, 0);
        if let Activity::Leading {
            owed,
            tests: so_far,
        } = self.own_state().activity
        {
            tests = so_far;
            lead = wanted_lead(tests) - owed;
            if lead < wanted_lead(tests) {
                lead += 1;
            } else if self.take(firing, ahead_port::TEST)? == 0 {
                firing.sends = vec![(ahead_port::GO, 0)];
                return Some(());
            } else if lead < most {
                tests += 1;
            }
        } else {
            self.take(firing, ahead_port::START)?;
        }
        firing.sends = vec![(ahead_port::GO, 1)];
        let owed = wanted_lead(tests) - lead;
        firing.activity = Activity::Leading { owed, tests };
        Some(())
    }

    pub(super) fn cursor(&self, firing: &mut Firing, depth: u64) -> Option<()> {
        use cursor_port::{ADVANCE, FETCH, GO, OUT, VALUE};
        let kept = match self.own_state().activity {
            Activity::Fetching { left: 0 } => None,
            Activity::Reading { value } => (self.take(firing, ADVANCE)? == 0).then_some(value),
            Activity::Dropping { left } => {
                self.take(firing, VALUE)?;
                if left > 1 {
                    firing.activity = Activity::Dropping { left: left - 1 };
                }
                return Some(());
            }
            starting => {
                self.look(GO)?;
                let left = match starting {
                    Activity::Fetching { left } => left,
                    _ => depth,
                };
                firing.sends = vec![(FETCH, 1)];
                firing.activity = Activity::Fetching { left: left - 1 };
                return Some(());
            }
        };
        if self.take(firing, GO)? == 0 {
            firing.sends = vec![(FETCH, 0)];
            firing.activity = Activity::Dropping { left: depth };
            return Some(());
        }
        let value = match kept {
            Some(value) => value,
            None => {
                firing.sends.push((FETCH, 1));
                self.take(firing, VALUE)?
            }
        };
        self.forward(firing, OUT, value);
        firing.activity = Activity::Reading { value };
        Some(())
    }

    pub(super) fn dispatch(&self, firing: &mut Firing, threads: u64) -> Option<()> {
        use dispatch_port::{AGAIN, GO, TASK, TEST};
        let (mut live, mut is_closed) = match self.own_state().activity {
            Activity::Dispatching { live, is_closed } => (live, is_closed),
            _ => (0, false),
        };
        if is_closed || live == threads {
            if self.take(firing, TEST)? == 0 {
                live -= 1;
            } else {
                firing.sends = vec![(AGAIN, 1), (GO, 1)];
            }
        }
        if !is_closed && live < threads {
            if self.take(firing, TASK)? == 0 {
                is_closed = true;
            } else {
                live += 1;
                firing.sends = vec![(AGAIN, 0), (GO, 1)];
            }
        }
        if is_closed && live == 0 {
            firing.sends = vec![(GO, 0)];
        } else {
            firing.activity = Activity::Dispatching { live, is_closed };
        }
        Some(())
    }
}
