//! A small configuration that is set by hand. `version-1.csab` holds the same one.

use cranelift_entity::{EntityRef, PrimaryMap};

use crate::base::source::Span;
use crate::base::value::ScalarType::{I64, U8};
use crate::base::value::{
    Argument, Operation, Parameter, ParameterType, ResultType, Signature, Size,
};
use crate::machine::config::{
    Client, Configuration, DebugSection, Feed, OperatorSetting, Origin, Place, Selector, Source,
    TapSetting, Track, TrackSetting,
};
use crate::machine::fabric::{Cell, Direction, Fabric};
use crate::machine::graph::{DebugInfo, LoopData, Node, StorageData, Word};
use crate::machine::operator::{Memory, MemoryKind, Operator, Width};

pub const PE: Client = Client::Pe { slot: 0 };
/// The port at the west end of row 1.
const PORT: Client = Client::Port(2);
pub const FROM_WEST: Source = Source::Track {
    from: Direction::West,
    index: 0,
};

/// Returns a load that is wired along row 1 to a result, over five hops with a stage on the last.
pub fn example() -> Configuration {
    let mut debug = DebugSection::default();
    let span = Span::new(debug.sources.add("a.csa", "a[3]"), 1, 2);
    let only_loop = debug.loops.push(LoopData {
        parent: None,
        span,
        trips: Some(1),
    });
    let origin_of_load = Origin {
        node: Some(Node::new(1)),
        info: DebugInfo {
            call_paths: Default::default(),
            span: Some(span),
            note: Some("`a`".to_owned()),
            inside: Some(only_loop),
        },
    };
    debug.operators = vec![origin_of_load, Origin::default()];
    let table = StorageData {
        element: U8,
        capacity: Some(4),
        contents: vec![7],
        scratchpad: false,
        span: Some(span),
    };
    Configuration {
        fabric: Fabric::built_in("small").unwrap().into(),
        signature: signature(),
        storages: PrimaryMap::from_iter([table]),
        operators: vec![load(), result()],
        tracks: (0..5).map(track_from).collect(),
        debug,
    }
}

fn cell_at(column: u16) -> Cell {
    Cell { row: 1, column }
}

fn load() -> OperatorSetting {
    let base = Argument::Address(0);
    let length = Argument::Dimension {
        parameter: 0,
        axis: 0,
    };
    let index = Feed::Queue {
        tap: None,
        first: vec![Word::Const(3)],
    };
    OperatorSetting {
        place: Place {
            cell: cell_at(0),
            client: PORT,
        },
        operator: Operator::Memory(Memory {
            kind: MemoryKind::Load,
            element: I64,
            scratchpad: false,
        }),
        scratchpad: None,
        inputs: vec![
            Feed::Immediate(Word::Argument(base)),
            Feed::Immediate(Word::Argument(length)),
            Feed::Unused,
            index,
        ],
    }
}

fn result() -> OperatorSetting {
    let tap = TapSetting {
        width: Width::Word,
        selector: Selector {
            source: FROM_WEST,
            staged: false,
        },
    };
    OperatorSetting {
        place: Place {
            cell: cell_at(5),
            client: PE,
        },
        operator: Operator::Result(0),
        scratchpad: None,
        inputs: vec![Feed::Queue {
            tap: Some(tap),
            first: Vec::new(),
        }],
    }
}

fn track_from(column: u16) -> TrackSetting {
    let from_load = Source::Output {
        client: PORT,
        port: 0,
    };
    TrackSetting {
        track: Track {
            cell: cell_at(column),
            toward: Direction::East,
            width: Width::Word,
            index: 0,
        },
        selector: Selector {
            source: if column == 0 { from_load } else { FROM_WEST },
            staged: column == 4,
        },
    }
}

/// Returns `fn main(a: [i64; n - 1, _], n: i64) -> (i64, ())`.
fn signature() -> Signature {
    let n = Size::Name("n".to_owned());
    let size = Size::Binary(Operation::Sub, Box::new(n), Box::new(Size::Number(1)));
    let array = ParameterType::Array {
        element: I64,
        mutable: false,
        dimensions: vec![Some(size), None],
    };
    let parameter = |name: &str, ty| Parameter {
        name: name.to_owned(),
        ty,
    };
    Signature {
        name: "main".to_owned(),
        parameters: vec![
            parameter("a", array),
            parameter("n", ParameterType::Scalar(I64)),
        ],
        result: ResultType::Tuple(vec![ResultType::Scalar(I64), ResultType::Tuple(Vec::new())]),
    }
}
