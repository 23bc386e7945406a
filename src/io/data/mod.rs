//! Reads the arguments of a run, and writes its results to files.
//!
//! Three guarantees hold for every format:
//! - An integer arrives exactly and a float is rounded once. A value that cannot is refused, with
//!   the name of its parameter.
//! - A size that a file's header claims is checked before memory is allocated for it.
//! - A writer never leaves half a file.
//!
//! `tests/cli/` checks these through the command line, and `testing::fuzzing` feeds the readers
//! with damaged files.
//!
//! | job | modules |
//! | --- | --- |
//! | all arguments | `bind` (from text), `validate` (already built), `structures` |
//! | their shapes | `complete`, `sizes` |
//! | one argument | `literal` (`[1,2]`), `generate` (`zeros:`, `random:`), `files` (`@FILE`) |
//! | results | `destination` (before the run), `output` (after it), `json`, `write_text` |
//! | formats | `table`, `edge_list`, `npy`, `npz`, `pgm`, `png`, `image` |
//! | sparse matrices | `matrix_market` and `scipy` (the formats), `sparse` (their parts) |
//! | the packets of a network | `network_trace` |
//! | whole files | `compression`, `encoding`, `format`, `read_file`, `replace`, `same_file` |
//! | shared | `allocate`, `expected`, `message` |

mod allocate;
mod bind;
mod complete;
mod compression;
mod destination;
mod edge_list;
mod encoding;
mod expected;
mod files;
mod format;
mod generate;
mod image;
mod json;
mod literal;
mod matrix_market;
mod message;
mod network_trace;
mod npy;
mod npz;
mod output;
mod pgm;
mod png;
mod read_file;
mod replace;
mod same_file;
mod scipy;
mod sizes;
mod sparse;
mod structures;
mod table;
mod validate;
mod write_text;

pub use allocate::{MAX_BYTES, describe_shape};
pub use bind::{Foreign, bind, bind_foreign};
pub use destination::{Destination, Part, destinations};
pub use json::Json;
pub use network_trace::{TraceWriter, read_trace};
pub use output::write_outputs;
pub use read_file::{read_binary, read_text};
pub use replace::{abandon_writes, check_writable, replace_file};
pub use same_file::would_replace;
pub use validate::check_arguments;
