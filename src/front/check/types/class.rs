//! Classes: the sets of types that a type parameter or an unknown may stand for.

/// A bit set over four sorts of type: `bool`, the integers, the floats, and all the rest.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Class(u8);

impl Class {
    pub const BOOL: Class = Class(0b0001);
    pub const INT: Class = Class(0b0010);
    pub const FLOAT: Class = Class(0b0100);
    const NOT_SCALAR: Class = Class(0b1000);

    pub const NUM: Class = Class::INT.union(Class::FLOAT);
    /// The types that `&`, `|`, `^` and `!` work on.
    pub const BITS: Class = Class::BOOL.union(Class::INT);
    pub const SCALAR: Class = Class::BOOL.union(Class::NUM);
    pub const ANY: Class = Class::SCALAR.union(Class::NOT_SCALAR);

    const fn union(self, other: Class) -> Class {
        Class(self.0 | other.0)
    }

    pub fn includes(self, other: Class) -> bool {
        self.union(other) == self
    }

    /// Returns `None` if no type is in both classes.
    pub fn intersection(self, other: Class) -> Option<Class> {
        let both = self.0 & other.0;
        (both != 0).then_some(Class(both))
    }

    pub fn describe(self) -> &'static str {
        match self {
            Class::BOOL => "`bool`",
            Class::INT => "an integer",
            Class::FLOAT => "a float",
            Class::NUM => "a number",
            Class::BITS => "an integer or a `bool`",
            Class::SCALAR => "a number or a `bool`",
            _ => "any type",
        }
    }
}
