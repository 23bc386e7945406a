//! Checks the open documents in the background, and keeps their reports.
//!
//! Each open document is checked as `csa check` would check it, with all that it imports. A check
//! evaluates constants, which can take seconds, so it has a thread of its own.
//!
//! Invariant: a report is kept only if no document that it may depend on was edited during its
//! check. So no diagnostic is ever shown at a position in older text.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::sync::Arc;
use std::thread;

use super::failure::{Failure, catching_panics};
use crate::api::internal::editor::{self, Document, Problem, Report, Workspace};
use crate::api::internal::with_large_stack;

/// With more than one, a check that is slow does not hold up the check of the edit that cures it.
const MAX_RUNNING: usize = 4;

pub struct Finished {
    pub document: Document,
    /// The number of the check.
    ticket: u64,
    pub report: Result<Report, Failure>,
}

/// Is called on a check's thread when it ends.
pub type OnFinish = Arc<dyn Fn(Finished) + Send + Sync>;

pub struct Checks {
    on_finish: OnFinish,
    /// The latest report of each open document.
    reports: BTreeMap<Document, Report>,
    /// The documents whose checks are still to start.
    waiting: VecDeque<Document>,
    /// The tickets of the running checks whose reports are still wanted.
    wanted: BTreeMap<Document, u64>,
    running: usize,
    last_ticket: u64,
}

impl Checks {
    pub fn new(on_finish: OnFinish) -> Checks {
        Checks {
            on_finish,
            reports: BTreeMap::new(),
            waiting: VecDeque::new(),
            wanted: BTreeMap::new(),
            running: 0,
            last_ticket: 0,
        }
    }

    pub fn is_busy(&self) -> bool {
        !self.waiting.is_empty() || !self.wanted.is_empty()
    }

    pub fn is_pending(&self, document: &Document) -> bool {
        self.waiting.contains(document) || self.wanted.contains_key(document)
    }

    /// Asks for a check of an open document.
    pub fn request(&mut self, document: &Document) {
        self.wanted.remove(document);
        if !self.waiting.contains(document) {
            self.waiting.push_back(document.clone());
        }
    }

    /// Asks for a check of each document that depends on one whose text has changed.
    pub fn request_importers_of(&mut self, changed: &Document) {
        // What a running check imports is not known yet.
        let mut importers: Vec<Document> = self.wanted.keys().cloned().collect();
        for (document, report) in &mut self.reports {
            if report.imported.contains(changed) {
                report
                    .problems
                    .retain(|it| it.location.document != *changed);
                importers.push(document.clone());
            }
        }
        for importer in &importers {
            self.request(importer);
        }
    }

    /// Drops all that is known of a document that has been closed.
    pub fn forget(&mut self, document: &Document) {
        self.reports.remove(document);
        self.wanted.remove(document);
        self.waiting.retain(|waiting| waiting != document);
    }

    pub fn start_waiting(&mut self, workspace: &Workspace) {
        while self.running < MAX_RUNNING
            && let Some(document) = self.waiting.pop_front()
        {
            self.running += 1;
            self.last_ticket += 1;
            let ticket = self.last_ticket;
            self.wanted.insert(document.clone(), ticket);
            let workspace = workspace.clone();
            let on_finish = Arc::clone(&self.on_finish);
            thread::spawn(move || {
                let check = || with_large_stack(|| editor::check(&workspace, &document));
                let report = catching_panics(|| Ok(check()?));
                on_finish(Finished {
                    document,
                    ticket,
                    report,
                });
            });
        }
    }

    /// Notes that a check has ended, and returns whether its report is still wanted.
    pub fn accept(&mut self, finished: &Finished) -> bool {
        self.running -= 1;
        let is_wanted = self.wanted.get(&finished.document) == Some(&finished.ticket);
        if is_wanted {
            self.wanted.remove(&finished.document);
        }
        is_wanted
    }

    pub fn keep(&mut self, document: Document, report: Report) {
        self.reports.insert(document, report);
    }

    /// Lists the documents in which some report has a problem.
    pub fn documents_with_problems(&self) -> BTreeSet<Document> {
        let problems = self.reports.values().flat_map(|report| &report.problems);
        problems.map(|it| it.location.document.clone()).collect()
    }

    /// Lists the problems in a document that any check has found, each once.
    ///
    /// An open document gets its warnings from its own check alone. To an importer, its `main`
    /// would seem unused.
    pub fn problems_in(&self, document: &Document) -> Vec<Problem> {
        let is_open = self.reports.contains_key(document);
        let mut problems: Vec<Problem> = Vec::new();
        for (root, report) in &self.reports {
            for problem in &report.problems {
                let counts = problem.is_error || root == document || !is_open;
                if counts && problem.location.document == *document && !problems.contains(problem) {
                    problems.push(problem.clone());
                }
            }
        }
        problems.sort_by_key(|problem| problem.location.range.start);
        problems
    }
}
