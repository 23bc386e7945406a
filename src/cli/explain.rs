//! `csa explain`

use clap::Args;
use serde_json::json;

use super::outcome::{Failure, Outcome};
use crate::base::source::Page;

const EXAMPLES: &str = "\
Examples:
  csa explain
  csa explain type-mismatch
  csa explain out-of-bounds";

/// Say what a diagnostic or an exception means, with an example
#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Explain {
    /// The word in brackets after `error` or `warning`; without it, every code is listed
    code: Option<String>,
}

impl Explain {
    pub fn execute(&self, outcome: &mut Outcome) -> Result<(), Failure> {
        match &self.code {
            Some(code) => {
                let page = Page::find(code)?;
                outcome.keys.insert("code".to_owned(), page.code.into());
                outcome.text(&page.text());
            }
            None => list(outcome),
        }
        Ok(())
    }
}

fn list(outcome: &mut Outcome) {
    let pages: Vec<Page> = Page::all().collect();
    let width = pages.iter().map(|page| page.code.len()).max().unwrap_or(0);
    let table = |area: &[Page]| {
        let rows: String = area
            .iter()
            .map(|page| format!("  {:width$}  {}\n", page.code, page.summary()))
            .collect();
        format!("{}\n{rows}", area[0].area)
    };
    outcome.text(
        &pages
            .chunk_by(|a, b| a.area == b.area)
            .map(table)
            .collect::<Vec<_>>()
            .join("\n"),
    );
    let codes = pages
        .iter()
        .map(|page| json!({"code": page.code, "area": page.area, "summary": page.summary()}));
    outcome.keys.insert("codes".to_owned(), codes.collect());
}
