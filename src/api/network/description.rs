//! A network as a user describes it, and the simulator's settings that follow from that.
//!
//! A value comes from the first of these that gives one: an option, the named link, the machine,
//! and the standard router. There is one exception: a machine keeps its own flits and virtual
//! channels, and takes only the rate of a named link.

use super::topology::bad_network;
use crate::base::source::Diagnostic;
use crate::machine::network::{
    Clock, Edge, Fallback, LinkStandard, MAX_VCS, Machine, Measures, Route, Router, Routing,
    Settings, Switching, Topology,
};

/// By default a flit is one byte, and takes one nanosecond on a link.
const DEFAULT_FLIT_BITS: u32 = 8;
const DEFAULT_GBIT_PER_S: f64 = 8.0;

#[derive(Clone, Debug)]
pub struct Description {
    pub topology: Topology,
    /// The machine whose routers and links the network has.
    pub machine: Option<Machine>,
    pub failed_links: Vec<Edge>,
    pub seed: u64,
    pub routers: RouterOptions,
}

/// What the user has said about routers and links.
#[derive(Clone, Debug, Default)]
pub struct RouterOptions {
    pub switching: Option<Switching>,
    pub router: Option<Router>,
    pub routing: Option<Routing>,
    pub congestion_control: bool,
    pub vcs: Option<u32>,
    pub buffer_flits: Option<u32>,
    pub central_queue_flits: Option<u32>,
    /// The name of a real link.
    pub link: Option<String>,
    pub gbit_per_s: Option<f64>,
    pub hop_ns: Option<f64>,
}

/// The simulator's settings, and what its flits and cycles are in bits and nanoseconds.
pub(super) struct Resolved {
    pub settings: Settings,
    pub flit_bits: u64,
    pub gbit_per_s: f64,
    pub hop_ns: f64,
    /// Whether an option or a machine gave a rate or a time, so that a cycle has a real length.
    pub has_real_time: bool,
    /// Whether the options make a hop or a flit differ from the cycles in `settings`.
    pub needs_clock: bool,
    is_buffer_given: bool,
}

impl Description {
    pub fn new(topology: Topology) -> Description {
        Description {
            topology,
            machine: None,
            failed_links: Vec::new(),
            seed: 0,
            routers: RouterOptions::default(),
        }
    }

    pub fn nodes(&self) -> u32 {
        self.topology.nodes()
    }

    pub fn measures(&self) -> Result<Measures, Diagnostic> {
        Measures::of(&self.default_settings()).map_err(bad_network)
    }

    pub fn route(&self, from: u32, to: u32) -> Result<Route, Diagnostic> {
        self.check_node(from)?;
        self.check_node(to)?;
        let mut settings = self.default_settings();
        // The virtual channels decide whether a failed link gets a detour.
        if let Some(vcs) = self.routers.vcs {
            settings.vcs = vcs.clamp(1, MAX_VCS);
        }
        Route::between(&settings, from, to).map_err(bad_network)
    }

    /// Says where the network does less than its options ask. Wrong options give no warnings,
    /// because whatever uses them reports the error.
    pub fn warnings(&self) -> Vec<Diagnostic> {
        let Ok(mut resolved) = self.resolve() else {
            return Vec::new();
        };
        // The length of packets changes no route, and every buffer holds one flit.
        resolved.set_longest_packet(1);
        warnings_about(&resolved.settings)
    }

    pub(super) fn check_node(&self, node: u32) -> Result<(), Diagnostic> {
        if node < self.nodes() {
            return Ok(());
        }
        Err(bad_network(format!(
            "the network has no node {node}; its nodes are 0 to {}",
            self.nodes() - 1
        )))
    }

    /// Returns the settings without the router options.
    fn default_settings(&self) -> Settings {
        let topology = self.topology.clone();
        let mut settings = match self.machine {
            Some(machine) => machine.settings(topology),
            None => Settings::new(topology),
        };
        settings.failed_links = self.failed_links.clone();
        settings.seed = self.seed;
        settings
    }

    /// Does what `resolve` does, and fits a clock if the options need one.
    pub(super) fn resolve_with_clock(&self) -> Result<Resolved, Diagnostic> {
        let mut resolved = self.resolve()?;
        if resolved.needs_clock {
            resolved.fit_clock()?;
        }
        Ok(resolved)
    }

    /// The simulator checks the settings later, when it is built from them.
    pub(super) fn resolve(&self) -> Result<Resolved, Diagnostic> {
        let options = &self.routers;
        options.check_units()?;
        let link = options.link.as_deref().map(LinkStandard::named);
        let link = link.transpose().map_err(bad_network)?;

        let mut settings = self.default_settings();
        let mut flit_bits = DEFAULT_FLIT_BITS;
        if let Some(machine) = self.machine {
            flit_bits = machine.flit_bits;
        } else if let Some(link) = link {
            flit_bits = link.flit_bits.unwrap_or(flit_bits);
            settings.vcs = link.vcs.unwrap_or(settings.vcs);
        }
        options.apply_to(&mut settings);

        let given_rate = options.gbit_per_s.or(link.map(|link| link.gbit_per_s));
        let machine_rate = self.machine.map(|machine| machine.gbit_per_s());
        let gbit_per_s = given_rate.or(machine_rate).unwrap_or(DEFAULT_GBIT_PER_S);
        // A machine's routers keep their own clock when its links change. The standard router's
        // cycle is one flit's time.
        let router_cycle_ns = match self.machine {
            Some(machine) => machine.cycle_ns,
            None => f64::from(flit_bits) / gbit_per_s,
        };
        let default_hop_ns = f64::from(settings.cycles_per_hop()) * router_cycle_ns;

        let has_machine = self.machine.is_some();
        Ok(Resolved {
            settings,
            flit_bits: flit_bits.into(),
            gbit_per_s,
            hop_ns: options.hop_ns.unwrap_or(default_hop_ns),
            has_real_time: has_machine || given_rate.is_some() || options.hop_ns.is_some(),
            needs_clock: options.hop_ns.is_some() || (has_machine && given_rate.is_some()),
            is_buffer_given: options.buffer_flits.is_some(),
        })
    }
}

/// Returns a warning for each way in which a network does less than its settings ask.
pub fn warnings_about(settings: &Settings) -> Vec<Diagnostic> {
    let fallbacks = settings.fallbacks().unwrap_or_default();
    let warning = |fallback: Fallback| match fallback {
        Fallback::NoChoiceOfWay => Diagnostic::warning("no-choice-of-way", fallback.to_string()),
        _ => Diagnostic::warning("too-few-virtual-channels", fallback.to_string()),
    };
    fallbacks.into_iter().map(warning).collect()
}

impl RouterOptions {
    /// Refuses a rate or a time with which the arithmetic on nanoseconds would make no sense.
    fn check_units(&self) -> Result<(), Diagnostic> {
        const ONE_BIT_PER_S: f64 = 1e-9;
        if let Some(rate) = self.gbit_per_s
            && !(ONE_BIT_PER_S..f64::INFINITY).contains(&rate)
        {
            return Err(bad_network(format!(
                "a link's rate must be finite and at least one bit a second, not {rate} Gbit/s"
            )));
        }
        if let Some(time) = self.hop_ns
            && !(0.0..f64::INFINITY).contains(&time)
        {
            return Err(bad_network(format!(
                "a hop's time must be finite and not negative, not {time} ns"
            )));
        }
        Ok(())
    }

    fn apply_to(&self, settings: &mut Settings) {
        settings.switching = self.switching.unwrap_or(settings.switching);
        settings.router = self.router.unwrap_or(settings.router);
        settings.routing = self.routing.unwrap_or(settings.routing);
        settings.congestion_control = self.congestion_control;
        settings.vcs = self.vcs.unwrap_or(settings.vcs);
        settings.buffer = self.buffer_flits.unwrap_or(settings.buffer);
        // Circuits cannot use a central queue, so a machine that has one loses it.
        if settings.switching == Switching::Circuit {
            settings.central_queue = 0;
        }
        settings.central_queue = self.central_queue_flits.unwrap_or(settings.central_queue);
    }
}

impl Resolved {
    pub fn flit_ns(&self) -> f64 {
        self.flit_bits as f64 / self.gbit_per_s
    }

    pub fn cycle_ns(&self) -> f64 {
        self.flit_ns() / f64::from(self.settings.flit_cycles)
    }

    /// Makes a hop a pipeline, on a clock that suits both a hop's time and a flit's.
    pub fn fit_clock(&mut self) -> Result<(), Diagnostic> {
        let clock = Clock::fit(self.flit_ns(), self.hop_ns).map_err(bad_network)?;
        self.settings.set_clock(clock);
        Ok(())
    }

    /// Sets the longest packet, and grows the buffers if they must hold all of it.
    pub fn set_longest_packet(&mut self, flits: u32) {
        self.settings.longest_packet = flits;
        if self.settings.buffers_whole_packets() || self.settings.has_central_queue() {
            self.grow_buffers_to(flits);
        }
    }

    /// Leaves the buffers as they are if the user gave their size.
    pub fn grow_buffers_to(&mut self, flits: u32) {
        if !self.is_buffer_given {
            self.settings.buffer = self.settings.buffer.max(flits);
        }
    }
}
