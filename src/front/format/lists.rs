//! Prints lists in brackets: arguments, parameters, tuples, arrays, indices and imported names.
//!
//! A list goes on one line if it fits. Otherwise each element gets a line and a comma, unless the
//! list is *filled*, which puts as many elements on a line as fit.

use super::document::Doc;
use super::printer::{Closing, Printer};

#[derive(Clone, Copy, PartialEq)]
pub enum Breaking {
    OnePerLine,
    Filled,
}

/// A printed list, in the parts from which its layouts are made.
pub struct List<'a> {
    open: Doc<'a>,
    /// Everything between the opening bracket and the last element.
    before_last: Doc<'a>,
    pub last: Doc<'a>,
    closing: Closing<'a>,
    close: Doc<'a>,
    has_closing_comments: bool,
}

impl<'a> List<'a> {
    /// The list, whose breaks belong to the caller's group.
    pub fn ungrouped(&self) -> Doc<'a> {
        let contents = self.before_last + self.last + self.closing.inside;
        self.open + contents.indent() + self.closing.outside + self.close
    }

    pub fn group(&self) -> Doc<'a> {
        self.ungrouped().group()
    }

    /// A group that breaks only the block in its last element, if the rest fits on the line.
    pub fn hugging_last(&self) -> Doc<'a> {
        if self.has_closing_comments {
            return self.group();
        }
        let head = self.open + self.before_last;
        let hugged = self.ungrouped().or_hug(head, self.last + self.close);
        hugged.group()
    }

    /// Lets a list around this one hug it, as it would a block.
    pub fn like_a_block(mut self) -> List<'a> {
        self.open = self.open.opening_a_block();
        self
    }
}

impl<'a> Printer<'a> {
    /// Prints a list from its opening bracket to its closing one. The gap before it must have been
    /// printed, or a comment there would break the list.
    pub fn list<T>(
        &mut self,
        elements: &[T],
        breaking: Breaking,
        print: impl Fn(&mut Self, &T) -> Doc<'a>,
    ) -> List<'a> {
        let open = self.token();
        let mut before_last = self.docs.nothing();
        let mut last = self.docs.nothing();
        for (position, element) in elements.iter().enumerate() {
            before_last += match breaking {
                _ if position == 0 => self.soft_line(),
                Breaking::OnePerLine => last + self.token() + self.line(),
                Breaking::Filled => last + self.token() + self.filling_line(),
            };
            last = print(self, element);
        }
        let has_closing_comments = !self.next().gap.comments.is_empty();
        let closing = if elements.is_empty() {
            Closing {
                inside: self.docs.nothing(),
                outside: self.no_space(),
            }
        } else {
            self.closing(self.docs.if_broken(","), "")
        };
        List {
            open,
            before_last,
            last,
            closing,
            close: self.token(),
            has_closing_comments,
        }
    }

    /// The usual list: one group, with an element on each line if it is broken.
    pub fn plain_list<T>(
        &mut self,
        elements: &[T],
        print: impl Fn(&mut Self, &T) -> Doc<'a>,
    ) -> Doc<'a> {
        self.no_space() + self.list(elements, Breaking::OnePerLine, print).group()
    }
}
