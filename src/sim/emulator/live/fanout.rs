//! The producer's ends of all the channels that one output feeds.

use super::ring::End;

/// A linked list that is never empty. Most outputs feed one channel, and then the end lies in the
/// unit itself and one test finishes the walk.
pub struct Fanout<U> {
    pub first: End<U>,
    others: Option<Box<Fanout<U>>>,
}

impl<U> Fanout<U> {
    pub fn single(first: End<U>) -> Fanout<U> {
        Fanout {
            first,
            others: None,
        }
    }

    /// Returns `None` if there are no ends.
    pub fn new(ends: impl DoubleEndedIterator<Item = End<U>>) -> Option<Fanout<U>> {
        ends.rev().fold(None, |others, first| {
            Some(Fanout {
                first,
                others: others.map(Box::new),
            })
        })
    }

    #[inline(always)]
    pub fn ends(&self) -> impl Iterator<Item = &End<U>> {
        Fanout::walk(Some(self))
    }

    /// Returns all the ends but the first.
    #[inline(always)]
    pub fn other_ends(&self) -> impl Iterator<Item = &End<U>> {
        Fanout::walk(self.others.as_deref())
    }

    #[inline(always)]
    fn walk(from: Option<&Fanout<U>>) -> impl Iterator<Item = &End<U>> {
        std::iter::successors(from, |list| list.others.as_deref()).map(|list| &list.first)
    }
}

/// The default drop is recursive, and a wide fan-out could overflow the stack.
impl<U> Drop for Fanout<U> {
    fn drop(&mut self) {
        while let Some(mut next) = self.others.take() {
            self.others = next.others.take();
        }
    }
}
