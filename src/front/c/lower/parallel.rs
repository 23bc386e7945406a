//! Decides whether an OpenMP loop may run its iterations side by side.
//!
//! The program sees a team of one thread, but OpenMP's promise is only about different threads. A
//! thread may keep things to itself from one iteration to the next, and lanes would then share
//! them. So a loop stays plain if it could tell the difference.
//!
//! What is private and in slots needs no care here. It is loop state, and the optimiser keeps a
//! loop in order unless all its live state is reductions.

use super::loops::LoweredLoop;
use super::lowerer::{Event, Lowerer};
use super::slots::{Field, Slot};

impl Lowerer<'_> {
    pub fn stays_parallel(&mut self, lowered: &LoweredLoop) -> bool {
        let reason = match self.round.team_start {
            Some(team_start) => self.reason_for_order(lowered, team_start),
            None => Some("it is in no `parallel` region".to_owned()),
        };
        match reason {
            Some(reason) => {
                self.remark(&format!("it is a plain loop, because {reason}"));
                false
            }
            None => {
                self.share_variables(lowered);
                true
            }
        }
    }

    fn reason_for_order(&self, lowered: &LoweredLoop, team_start: usize) -> Option<String> {
        if let Some(word) = self.program.word_about_threads {
            return Some(format!("the program has a variable that is `{word}`"));
        }
        let events = &self.round.events;
        if events[team_start..].contains(&Event::ThreadNumber) {
            return Some("its team asks for the number of the thread".to_owned());
        }
        // What the thread has got in order before the loop may stand for its number.
        let in_order = events[team_start..].iter().find_map(|event| match event {
            Event::InOrder(name) => Some(name),
            _ => None,
        });
        if let Some(name) = in_order {
            return Some(format!("it or its team has {name}"));
        }
        let private = self.objects_started(team_start..lowered.header_events);
        events[lowered.header_events..]
            .iter()
            .find_map(|event| match event {
                Event::Recursion => Some("it is part of a recursion".to_owned()),
                &Event::Store(cell) => {
                    let object = self
                        .objects
                        .object_of(cell)
                        .filter(|it| private.contains(it))?;
                    let name = &self.objects.all[object].description;
                    Some(format!(
                        "all its iterations use the thread's own copy of {name}"
                    ))
                }
                _ => None,
            })
    }

    /// Moves the shared variables that the loop changes into memory, where an `atomic` can update
    /// them, and where `eval` sees any other store as a race.
    fn share_variables(&mut self, lowered: &LoweredLoop) {
        let team_start = self.round.team_start.unwrap_or_default();
        let private = self.objects_started(team_start..lowered.header_events);
        for state in &lowered.state {
            if let Slot::Of(object, Field::Value(plane)) = state.slot
                && !private.contains(&object)
            {
                self.facts.add_shared(plane.cell);
            }
        }
    }
}
