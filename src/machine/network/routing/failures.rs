//! Chooses how a network copes with its failed links.

use super::detours::Detours;
use super::up_down::{MAX_UP_DOWN_NODES, UpDown};
use super::virtual_channels::Needs;
use crate::machine::network::settings::Settings;
use crate::machine::network::shape::Shape;
use crate::machine::network::wiring::Wiring;

const MAX_FAILED_LINKS: usize = 1024;

pub struct Failures {
    /// The wiring without the failed links.
    pub survivors: Wiring,
    pub remedy: Remedy,
}

/// The variants are in the order in which they are tried.
pub enum Remedy {
    /// On a fat tree, a route that meets a failed link climbs to another ancestor. These routes
    /// follow the tree's own order of links, so they need no virtual channels of their own.
    OtherAncestor(UpDown),
    Detours(Detours),
    /// Any route may change, and all of them use one class of virtual channels. If there is only
    /// one way between any two routers, as on a broken ring, nothing is lost by that.
    UpDown(UpDown),
}

impl Failures {
    /// Changes `needs`, which holds those of the intact network, to what the remedy needs.
    pub fn new(
        settings: &Settings,
        wiring: &Wiring,
        needs: &mut [Needs],
    ) -> Result<Failures, String> {
        check_limits(settings)?;
        let survivors = wiring.without(&settings.failed_links)?;
        check_connected(&survivors)?;
        let remedy = choose_remedy(settings, &survivors, needs)?;
        Ok(Failures { survivors, remedy })
    }
}

fn check_limits(settings: &Settings) -> Result<(), String> {
    let shape = &settings.topology.shape;
    if settings.failed_links.len() > MAX_FAILED_LINKS {
        Err(format!("at most {MAX_FAILED_LINKS} links may fail"))
    } else if shape.has_level(|level| matches!(level, Shape::Multistage(_))) {
        Err(
            "an omega or butterfly network has one path between two nodes, so no link may fail"
                .to_owned(),
        )
    } else if shape.nodes() > MAX_UP_DOWN_NODES {
        Err(format!(
            "this network is too large for failed links: the limit is {MAX_UP_DOWN_NODES} nodes"
        ))
    } else {
        Ok(())
    }
}

fn check_connected(survivors: &Wiring) -> Result<(), String> {
    let depths = survivors.distances(0);
    let is_cut_off = |&node: &u32| depths[survivors.first_router(node) as usize].is_none();
    match (0..survivors.nodes).find(is_cut_off) {
        Some(node) => Err(format!(
            "without the failed links, no path joins nodes 0 and {node}"
        )),
        None => Ok(()),
    }
}

fn choose_remedy(
    settings: &Settings,
    survivors: &Wiring,
    needs: &mut [Needs],
) -> Result<Remedy, String> {
    if matches!(settings.topology.shape, Shape::Tree(_))
        && let Some(by_level) = UpDown::by_level(survivors)?
    {
        return Ok(Remedy::OtherAncestor(by_level));
    }
    let suits_intact_routes = needs.iter().all(|it| u32::from(it.classes) <= settings.vcs);
    if suits_intact_routes
        && !survivors.is_loop_free()
        && let Some(detours) = Detours::plan(survivors, needs, settings.vcs)
    {
        return Ok(Remedy::Detours(detours));
    }
    needs.fill(Needs::ONE_CLASS);
    Ok(Remedy::UpDown(UpDown::by_depth(survivors)?))
}
