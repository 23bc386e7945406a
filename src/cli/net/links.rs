//! Presents how busy the links were, for `csa net load` and `csa net replay`.

use serde_json::{Value, json};

use crate::api::network::Utilisation;

const BUSIEST_LINKS_SHOWN: usize = 4;

pub fn to_json(links: &[Utilisation]) -> Vec<Value> {
    let link_to_json = |link: &Utilisation| json!({"link": link.link, "busy": link.busy});
    links.iter().map(link_to_json).collect()
}

/// Lists the busiest links with their use, or returns `None` if no link carried a flit.
pub fn list_busiest(links: &[Utilisation]) -> Option<String> {
    let mut used: Vec<&Utilisation> = links.iter().filter(|link| link.busy > 0.0).collect();
    if used.is_empty() {
        return None;
    }
    used.sort_by(|a, b| b.busy.total_cmp(&a.busy));
    used.truncate(BUSIEST_LINKS_SHOWN);
    let describe = |link: &Utilisation| format!("{} ({:.0}%)", link.link, 100.0 * link.busy);
    let busiest: Vec<String> = used.into_iter().map(describe).collect();
    Some(busiest.join(", "))
}
