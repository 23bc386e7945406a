//! Judges settings as a whole, with the routes that follow from them.

use super::routing::{Fallback, Routes};
use super::settings::{Routing, Settings};
use super::shape::Shape;

impl Settings {
    /// Refuses a network that is too large, has a node that is cut off, or could deadlock.
    pub fn validate(&self) -> Result<(), String> {
        // Routes are costly to build, and only failed links and nesting can make them fail.
        if self.failed_links.is_empty() && !matches!(self.topology.shape, Shape::Nested(_)) {
            return self.check_all_but_routes();
        }
        self.checked_routes().map(drop)
    }

    /// Lists the ways in which the network does less than these settings ask. It refuses the
    /// settings that [`Settings::validate`] refuses.
    pub fn fallbacks(&self) -> Result<Vec<Fallback>, String> {
        let asks_for_more = self.routing == Routing::Adaptive
            || self.separates_replies
            || !self.failed_links.is_empty();
        if !asks_for_more {
            return self.validate().map(|()| Vec::new());
        }
        Ok(self.checked_routes()?.fallbacks)
    }

    pub(super) fn checked_routes(&self) -> Result<Routes, String> {
        self.check_all_but_routes()?;
        let routes = Routes::new(self)?;
        routes.check_classes(self)?;
        Ok(routes)
    }
}
