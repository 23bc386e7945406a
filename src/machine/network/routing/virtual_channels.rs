//! Shares out the virtual channels of each link.
//!
//! 1. Each *class* that the routes need gets an equal run of them.
//! 2. If requests and replies are kept apart, requests get the even ones and replies the odd ones.
//! 3. Where routing is adaptive, only the lowest of each such set is left to oblivious routes, as
//!    their *escape channel*. All others are *adaptive channels*, open to packets of any class.
//!
//! ```text
//! virtual channel   0         1         2         3         4         5
//! class             0         0         0         1         1         1
//! direction         request   reply     request   reply     request   reply
//! use               escape    escape    adaptive  escape    escape    adaptive
//! ```
//!
//! Adaptive routing follows Duato's protocol. A packet may take an adaptive channel on any shortest
//! way, so packets may wait for each other in a cycle there. But a waiting packet can also take the
//! escape channel of its oblivious route, and the escape channels always drain.
//!
//! That needs one more rule: a packet that holds an escape channel must not be stuck behind another
//! in an adaptive one. So it enters an adaptive channel only if that is empty or can take all of
//! it. Ma, Jerger and Wang (2012) call this *whole packet forwarding*.

const EVEN_VCS: u32 = 0x5555_5555;

/// Which of two sets of virtual channels a packet uses, if the network keeps them apart.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Direction {
    Request,
    Reply,
}

impl Direction {
    /// A packet keeps its direction, so a router can tell it from the virtual channel alone.
    pub fn of_vc(vc: u32) -> Direction {
        if vc.is_multiple_of(2) {
            Direction::Request
        } else {
            Direction::Reply
        }
    }
}

/// What the routes need of one link's virtual channels.
#[derive(Clone, Copy, PartialEq)]
pub struct Needs {
    pub classes: u8,
    /// Whether the link is to have adaptive channels.
    pub is_adaptive: bool,
}

impl Needs {
    pub const ONE_CLASS: Needs = Needs {
        classes: 1,
        is_adaptive: false,
    };
}

#[derive(Clone, Copy)]
pub struct VirtualChannels {
    /// How many each link has.
    pub count: u32,
    pub separates_replies: bool,
}

impl VirtualChannels {
    /// Returns a mask of the virtual channels for packets of this direction.
    pub fn of_direction(self, direction: Direction) -> u32 {
        let all = lowest(self.count);
        match direction {
            _ if !self.separates_replies => all,
            Direction::Request => all & EVEN_VCS,
            Direction::Reply => all & !EVEN_VCS,
        }
    }

    /// Returns a mask of the virtual channels of a class, in both directions.
    pub fn of_class(self, needs: Needs, class: u32) -> u32 {
        let classes = u32::from(needs.classes);
        if classes == 1 {
            return lowest(self.count);
        }
        let start = class * self.count / classes;
        let end = (class + 1) * self.count / classes;
        lowest(end) & !lowest(start)
    }

    /// Returns a mask of the virtual channels that an oblivious route may take.
    pub fn oblivious(self, needs: Needs, class: u32, direction: Direction) -> u32 {
        let vcs = self.of_class(needs, class) & self.of_direction(direction);
        if needs.is_adaptive {
            1 << vcs.trailing_zeros()
        } else {
            vcs
        }
    }

    /// Returns a mask of the adaptive channels. It is empty on a link that has none.
    pub fn adaptive(self, needs: Needs, direction: Direction) -> u32 {
        let mut vcs = self.of_direction(direction);
        for class in 0..needs.classes {
            vcs &= !self.oblivious(needs, class.into(), direction);
        }
        vcs
    }
}

/// Returns a mask of the lowest `count` virtual channels.
fn lowest(count: u32) -> u32 {
    !u32::MAX.unbounded_shl(count)
}
