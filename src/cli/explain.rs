//! `csa explain`: prints the page of a diagnostic's code, or lists all the codes.

use clap::Args;
use serde_json::json;

use super::outcome::{Failure, Outcome};
use crate::api::internal::Page;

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
                outcome.set_key("code", page.code);
                outcome.set_text(&page.text());
            }
            None => list(outcome),
        }
        Ok(())
    }
}

fn list(outcome: &mut Outcome) {
    let pages: Vec<Page> = Page::all().collect();
    let width = pages.iter().map(|page| page.code.len()).max().unwrap_or(0);
    let areas = pages.chunk_by(|page, next| page.area == next.area);
    let tables: Vec<String> = areas.map(|area| area_table(area, width)).collect();
    outcome.set_text(&tables.join("\n"));

    let entry =
        |page: &Page| json!({"code": page.code, "area": page.area, "summary": page.summary()});
    outcome.set_key("codes", pages.iter().map(entry).collect::<Vec<_>>());
}

/// Lists the pages of one area under its name, with their codes padded to `width`.
fn area_table(pages: &[Page], width: usize) -> String {
    let mut table = format!("{}\n", pages[0].area);
    for page in pages {
        table += &format!("  {:width$}  {}\n", page.code, page.summary());
    }
    table
}
