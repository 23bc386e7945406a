//! Text with places at which its lines may break, as in Wadler's "A prettier printer".
//!
//! A *group* goes on one line if it fits. Otherwise all of its own breaks are taken, and each group
//! inside it decides for itself. The crate `pretty` does that. This module adds each document's
//! width, so that a choice between two layouts is arithmetic and never a trial. Rendering therefore
//! takes linear time, however deeply such choices nest.

use std::fmt;
use std::ops::{Add, AddAssign};

use pretty::{Arena, Doc as Node, DocAllocator, RefDoc};

const COLUMNS: usize = 100;
const INDENT: usize = 4;

/// A group of at most this width, such as `[i, j + 1]`, is never broken. A better place is near.
const MAX_UNBREAKABLE_WIDTH: usize = 16;

/// The width of a document that has no form on one line.
const UNBOUNDED: usize = usize::MAX;

#[derive(Clone, Copy)]
pub struct Doc<'a> {
    arena: &'a Arena<'a>,
    /// The form for a group that is broken.
    broken: RefDoc<'a>,
    /// The form on one line. It is not used if the document is wider than a line.
    flat: RefDoc<'a>,
    /// The width on one line.
    width: usize,
    /// The width on one line up to the end of the first [`Doc::opening_a_block`], if there is one.
    head_width: Option<usize>,
}

/// Makes the smallest documents. `+` joins them.
#[derive(Clone, Copy)]
pub struct Docs<'a>(pub &'a Arena<'a>);

impl<'a> Docs<'a> {
    fn leaf(self, node: RefDoc<'a>, width: usize) -> Doc<'a> {
        Doc {
            arena: self.0,
            broken: node,
            flat: node,
            width,
            head_width: None,
        }
    }

    /// Text that is printed whole, and takes up `width` columns when lines are fitted.
    fn measured(self, text: &'a str, width: usize) -> RefDoc<'a> {
        let node = self.0.alloc(Node::BorrowedText(text));
        if width == text.len() {
            return node;
        }
        self.0.alloc(Node::RenderLen(width, node))
    }

    pub fn nothing(self) -> Doc<'a> {
        self.leaf(self.0.alloc(Node::Nil), 0)
    }

    /// A string or a comment may hold line breaks. Its later lines are not indented again.
    pub fn text(self, text: &'a str) -> Doc<'a> {
        let first_line = text.split('\n').next().unwrap_or_default();
        let width = match *self.0.text(first_line) {
            Node::RenderLen(columns, _) => columns,
            _ => first_line.len(),
        };
        let doc = self.leaf(self.measured(text, width), width);
        doc.broken_if(first_line.len() < text.len())
    }

    /// Text that may pass the margin, and so never causes a break before it.
    pub fn overhang(self, text: &'a str) -> Doc<'a> {
        self.leaf(self.measured(text, 0), 0)
    }

    pub fn newline(self) -> Doc<'a> {
        // `pretty` indents the new line as it would the node that follows, so one must follow here.
        let hardline = self.0.alloc(Node::Hardline);
        let node = Node::Append(hardline, self.0.alloc(Node::Nil));
        self.leaf(self.0.alloc(node), UNBOUNDED)
    }

    /// Two line breaks, with no indentation between them.
    pub fn blank_line(self) -> Doc<'a> {
        self.overhang("\n") + self.newline()
    }

    /// A line break if the group is broken, and otherwise `text`.
    pub fn newline_or(self, text: &'a str) -> Doc<'a> {
        Doc {
            broken: self.newline().broken,
            ..self.text(text)
        }
    }

    /// `text` if the group is broken, and otherwise nothing.
    pub fn if_broken(self, text: &'a str) -> Doc<'a> {
        Doc {
            broken: self.text(text).broken,
            ..self.nothing()
        }
    }
}

impl<'a> Doc<'a> {
    pub fn width(self) -> usize {
        self.width
    }

    /// Whether it could go on one line, if it had the line to itself.
    pub fn fits_a_line(self) -> bool {
        self.width <= COLUMNS
    }

    /// Breaks every group around this document, if `condition` holds.
    pub fn broken_if(self, condition: bool) -> Doc<'a> {
        let width = if condition { UNBOUNDED } else { self.width };
        Doc { width, ..self }
    }

    /// Marks this document as the bracket after which a block's or an array's lines start.
    pub fn opening_a_block(self) -> Doc<'a> {
        let head_width = Some(self.width);
        Doc { head_width, ..self }
    }

    /// Indents the lines that start inside this document by one more level.
    pub fn indent(self) -> Doc<'a> {
        self.with_broken(Node::Nest(INDENT as isize, self.broken))
    }

    pub fn group(self) -> Doc<'a> {
        if self.width <= MAX_UNBREAKABLE_WIDTH {
            return self.on_one_line();
        }
        self.breakable_group()
    }

    /// A group that breaks when it must, however narrow it is.
    pub fn breakable_group(self) -> Doc<'a> {
        if !self.fits_a_line() {
            return self;
        }
        let forms = self.arena.alloc(Node::FlatAlt(self.broken, self.flat));
        self.with_broken(Node::Group(forms))
    }

    /// Returns `self`, unless `head` fits on the line together with `tail` up to its first block.
    /// Then it is `head + tail`, and only that block is broken:
    ///
    /// ```text
    /// tabulate(n, |i| {
    ///     …
    /// })
    /// ```
    pub fn or_hug(self, head: Doc<'a>, tail: Doc<'a>) -> Doc<'a> {
        let (None, Some(tail_width)) = (head.head_width, tail.head_width) else {
            return self;
        };
        let width = head.width.saturating_add(tail_width);
        (head.on_one_line() + tail).if_room_for(width, self)
    }

    /// Returns `self` if the line has `width` more columns, and `otherwise` if not. The two must be
    /// the same on one line.
    pub fn if_room_for(self, width: usize, otherwise: Doc<'a>) -> Doc<'a> {
        if width > COLUMNS {
            return otherwise;
        }
        let (roomy, cramped) = (self.broken, otherwise.broken);
        let fits_at = move |column| column + width <= COLUMNS;
        otherwise.choose(move |column, _| if fits_at(column) { roomy } else { cramped })
    }

    /// Puts a space before this document, or a line break if only that keeps it on one line.
    pub fn after_space_or_on_next_line(self) -> Doc<'a> {
        let docs = Docs(self.arena);
        let same_line = docs.text(" ") + self;
        if !self.fits_a_line() {
            return same_line;
        }
        let next_line = (docs.newline() + self.on_one_line()).indent().broken;
        let in_place = same_line.broken;
        // One column is left for the `;` or the `,` that follows.
        let width = self.width + 1;
        let fits_at = move |column| column + width <= COLUMNS;
        same_line.choose(move |column, indentation| {
            if !fits_at(column + 1) && fits_at(indentation + INDENT) {
                next_line
            } else {
                in_place
            }
        })
    }

    /// Returns the text, or `None` if it has more than `max_bytes`.
    pub fn render(self, max_bytes: usize) -> Option<String> {
        let mut out = BoundedText {
            text: String::new(),
            max_bytes,
        };
        self.broken.render_fmt(COLUMNS, &mut out).ok()?;
        Some(out.text)
    }

    fn on_one_line(self) -> Doc<'a> {
        Doc {
            broken: self.flat,
            ..self
        }
    }

    /// Replaces the broken form by one that depends on the column and the indentation at its start.
    fn choose(self, choice: impl Fn(usize, usize) -> RefDoc<'a> + Copy + 'a) -> Doc<'a> {
        let arena = self.arena;
        let at_column = move |column| {
            let chosen = arena.nesting(move |indentation| choice(column, indentation));
            chosen.into_doc()
        };
        Doc {
            broken: arena.column(at_column).into_doc(),
            ..self
        }
    }

    fn with_broken(self, node: Node<'a, RefDoc<'a>>) -> Doc<'a> {
        Doc {
            broken: self.arena.alloc(node),
            ..self
        }
    }
}

impl<'a> Add for Doc<'a> {
    type Output = Doc<'a>;

    fn add(self, next: Doc<'a>) -> Doc<'a> {
        let arena = self.arena;
        let append = |left, right| {
            DocAllocator::nil(arena)
                .append(left)
                .append(right)
                .into_doc()
        };
        let width = self.width.saturating_add(next.width);
        let later_head = next.head_width.map(|head| self.width.saturating_add(head));
        let flat = if width <= COLUMNS {
            append(self.flat, next.flat)
        } else {
            self.flat
        };
        Doc {
            arena,
            broken: append(self.broken, next.broken),
            flat,
            width,
            head_width: self.head_width.or(later_head),
        }
    }
}

impl<'a> AddAssign for Doc<'a> {
    fn add_assign(&mut self, next: Doc<'a>) {
        *self = *self + next;
    }
}

/// A string that refuses to grow past a size. Deep indentation can make a small file huge.
struct BoundedText {
    text: String,
    max_bytes: usize,
}

impl fmt::Write for BoundedText {
    fn write_str(&mut self, more: &str) -> fmt::Result {
        if self.text.len() + more.len() > self.max_bytes {
            return Err(fmt::Error);
        }
        self.text.push_str(more);
        Ok(())
    }
}
