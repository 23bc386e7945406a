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

    /// Empties the list. The function that it returns may be called once for each block.
    #[inline(always)]
    pub fn refill(&mut self) -> impl FnMut(usize, bool) {
        let Shortlist { blocks, length } = self;
        let blocks = &mut blocks[..];
        let mut count = 0;
        *length = 0;
        move |block, is_wanted| {
            blocks[count] = block as u32;
            count += usize::from(is_wanted);
            *length = count;
        }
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
