//! Source routes, as in Quadrics' QsNet.
//!
//! The source writes one *tag* into the header for each switch on the way. Each switch reads the
//! first tag and strips it, so the next switch finds its own tag first. No switch needs to know the
//! destination.

use smallvec::SmallVec;

/// What one switch must do with a packet.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Tag {
    /// Send it out of this port, on a virtual channel of this class.
    Port { port: u16, class: u8 },
    /// Send it to the least busy parent. The way down a fat tree has the same ports from each.
    AnyParent,
}

/// The tags that are left in a header.
#[derive(Clone, Debug, Default)]
pub struct Tags {
    /// The last switch's tag comes first, so that stripping a tag moves no other.
    reversed: SmallVec<[Tag; 6]>,
}

impl Tags {
    pub fn is_empty(&self) -> bool {
        self.reversed.is_empty()
    }

    /// Removes the first tag, and returns it.
    pub fn strip(&mut self) -> Option<Tag> {
        self.reversed.pop()
    }
}

impl FromIterator<Tag> for Tags {
    fn from_iter<I: IntoIterator<Item = Tag>>(tags: I) -> Tags {
        let mut reversed = SmallVec::from_iter(tags);
        reversed.reverse();
        Tags { reversed }
    }
}
