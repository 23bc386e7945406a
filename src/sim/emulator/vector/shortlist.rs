//! The few blocks that need more work in a cycle, found with no branch that the host could get
//! wrong.

#[derive(Default)]
pub struct Shortlist {
    /// Each block that is offered is written after the last one, and only counted if it is wanted.
    blocks: Vec<u32>,
    length: usize,
}

impl Shortlist {
    pub fn new(block_count: usize) -> Shortlist {
        Shortlist {
            blocks: vec![0; block_count],
            length: 0,
        }
    }

    /// Each block may be offered once, until the list has been emptied.
    #[inline(always)]
    pub fn offer(&mut self, block: usize, is_wanted: bool) {
        self.blocks[self.length] = block as u32;
        self.length += usize::from(is_wanted);
    }

    #[inline(always)]
    pub fn is_empty(&self) -> bool {
        self.length == 0
    }

    #[inline(always)]
    pub fn pop(&mut self) -> Option<usize> {
        self.length = self.length.checked_sub(1)?;
        Some(self.blocks[self.length] as usize)
    }
}
