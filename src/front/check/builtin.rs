//! The built-in functions and their names. `infer::builtins` gives their types.

use crate::base::value::{Atomic, Exchange, Operation, ScalarType};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Builtin {
    Len,
    Zero,
    Assert,
    Print,
    Array,
    Reshape,
    Fence,
    Scalar(Operation),
    /// A bit cast from this type.
    Bits(ScalarType),
    AtomicLoad,
    AtomicStore,
    AtomicUpdate(Atomic),
    /// The number of this node in its cluster.
    Rank,
    /// The number of nodes in the cluster.
    Ranks,
    Cluster(Exchange),
    /// Whether a float is an `f32`. An `if` on it compiles only the arm that it chooses.
    IsF32,
}

const BUILTINS: [(&str, Builtin); 36] = [
    ("len", Builtin::Len),
    ("zero", Builtin::Zero),
    ("assert", Builtin::Assert),
    ("print", Builtin::Print),
    ("array", Builtin::Array),
    ("reshape", Builtin::Reshape),
    ("fence", Builtin::Fence),
    ("min", Builtin::Scalar(Operation::Min)),
    ("max", Builtin::Scalar(Operation::Max)),
    ("abs", Builtin::Scalar(Operation::Abs)),
    ("sqrt", Builtin::Scalar(Operation::Sqrt)),
    ("floor", Builtin::Scalar(Operation::Floor)),
    ("ceil", Builtin::Scalar(Operation::Ceil)),
    ("trunc", Builtin::Scalar(Operation::Trunc)),
    ("nearest", Builtin::Scalar(Operation::Nearest)),
    ("copysign", Builtin::Scalar(Operation::Copysign)),
    ("fma", Builtin::Scalar(Operation::Fma)),
    ("clz", Builtin::Scalar(Operation::Clz)),
    ("ctz", Builtin::Scalar(Operation::Ctz)),
    ("popcount", Builtin::Scalar(Operation::Popcount)),
    ("rotl", Builtin::Scalar(Operation::Rotl)),
    ("rotr", Builtin::Scalar(Operation::Rotr)),
    ("f32_bits", Builtin::Bits(ScalarType::F32)),
    ("f64_bits", Builtin::Bits(ScalarType::F64)),
    ("f32_from_bits", Builtin::Bits(ScalarType::U32)),
    ("f64_from_bits", Builtin::Bits(ScalarType::U64)),
    ("atomic_load", Builtin::AtomicLoad),
    ("atomic_store", Builtin::AtomicStore),
    ("atomic_add", Builtin::AtomicUpdate(Atomic::Add)),
    ("atomic_min", Builtin::AtomicUpdate(Atomic::Min)),
    ("atomic_max", Builtin::AtomicUpdate(Atomic::Max)),
    ("atomic_swap", Builtin::AtomicUpdate(Atomic::Swap)),
    ("atomic_and", Builtin::AtomicUpdate(Atomic::And)),
    ("atomic_or", Builtin::AtomicUpdate(Atomic::Or)),
    ("atomic_xor", Builtin::AtomicUpdate(Atomic::Xor)),
    ("atomic_cas", Builtin::AtomicUpdate(Atomic::Cas)),
];

impl Builtin {
    pub(super) fn from_name(name: &str) -> Option<Builtin> {
        BUILTINS
            .iter()
            .find(|(known, _)| *known == name)
            .map(|&(_, builtin)| builtin)
    }

    /// Finds a built-in behind `std::cluster` or `std::math`. Only the library can name these.
    pub(super) fn from_library_name(name: &str) -> Option<Builtin> {
        if name == "is_f32" {
            return Some(Builtin::IsF32);
        }
        match name.strip_prefix("cluster_")? {
            "rank" => Some(Builtin::Rank),
            "ranks" => Some(Builtin::Ranks),
            name => Exchange::ALL
                .into_iter()
                .find(|exchange| exchange.name() == name)
                .map(Builtin::Cluster),
        }
    }

    pub(super) fn names<'a>() -> impl Iterator<Item = &'a str> {
        BUILTINS.iter().map(|&(name, _)| name)
    }
}
