//! The state that the rules of the grammar share: the text so far, and what is in scope.

use crate::program::Program;
use crate::random::Random;
use crate::types::{INT, INTEGERS, Type};

/// A part of C that a program may use. Each program has a few.
#[derive(Clone, Copy, PartialEq)]
pub enum Feature {
    AllIntegers,
    Reals,
    SideEffects,
    OddLoops,
    Exits,
    Goto,
    Switch,
    Globals,
    Arrays,
    VariableLengths,
    Pointers,
    StoredPointers,
    Heap,
    Lists,
    Structures,
    MemoryFunctions,
    Functions,
    Recursion,
    FunctionPointers,
    OpenMp,
}

/// Each feature, and the percentage of programs that have it.
const FEATURES: [(Feature, usize); 20] = [
    (Feature::AllIntegers, 55),
    (Feature::Reals, 30),
    (Feature::SideEffects, 30),
    (Feature::OddLoops, 50),
    (Feature::Exits, 40),
    (Feature::Goto, 25),
    (Feature::Switch, 20),
    (Feature::Globals, 40),
    (Feature::Arrays, 60),
    (Feature::VariableLengths, 12),
    (Feature::Pointers, 45),
    (Feature::StoredPointers, 15),
    (Feature::Heap, 15),
    (Feature::Lists, 7),
    (Feature::Structures, 30),
    (Feature::MemoryFunctions, 15),
    (Feature::Functions, 40),
    (Feature::Recursion, 12),
    (Feature::FunctionPointers, 12),
    (Feature::OpenMp, 12),
];

#[derive(Clone)]
pub struct Variable {
    /// A name, or an expression that can stand for one, such as `p->value`.
    pub name: String,
    pub ty: Type,
    /// The depth of its block: 0 for a global, and 1 for a parameter. A pointer only ever points
    /// into variables that are no deeper than itself, so it never dangles.
    pub depth: usize,
    /// Random statements neither change it nor take its address.
    pub is_reserved: bool,
    /// For a counter, a number that it stays below. It is then never negative.
    pub limit: Option<usize>,
}

#[derive(Clone)]
pub struct Function {
    pub name: String,
    pub parameters: Vec<Type>,
    pub result: Option<Type>,
    /// It changes only its own variables, so an expression may call it anywhere.
    pub is_pure: bool,
    /// Its first parameter is the depth that the recursion may still reach.
    pub is_recursive: bool,
    /// About how many statements a call runs.
    pub cost: usize,
}

/// What holds at one place in the program. It is restored at the end of each block.
#[derive(Clone, Default)]
pub struct Scope {
    pub depth: usize,
    pub variables: Vec<Variable>,
    pub functions: Vec<Function>,
    /// The function that this place is in, unless that is `main`.
    pub inside: Option<Function>,
    /// The labels that a forward `goto` may name.
    pub labels: Vec<String>,
    pub can_break: bool,
    pub can_continue: bool,
    /// How often this place runs at most, in one call of its function.
    pub repeats: usize,
    /// The statements that free what this block has allocated.
    pub frees: Vec<String>,
}

pub struct Generator {
    pub random: Random,
    pub program: Program,
    pub scope: Scope,
    /// The scalar types of this program's variables. They are few, so that pointers find targets.
    pub scalars: Vec<Type>,
    pub structures: Vec<Type>,
    /// About how many statements the current function runs so far.
    pub cost: usize,
    /// Once the program has so many lines, blocks are closed as soon as possible.
    pub line_limit: usize,
    features: Vec<Feature>,
    indent: usize,
    names: usize,
}

impl Generator {
    pub fn new(seed: u64) -> Generator {
        let mut random = Random::new(seed);
        let chosen = FEATURES.iter().filter(|(_, share)| random.percent(*share));
        let features: Vec<Feature> = chosen.map(|(feature, _)| *feature).collect();
        let mut scalars = vec![INT];
        if features.contains(&Feature::AllIntegers) {
            scalars.extend([(); 3].map(|()| Type::Integer(random.pick(&INTEGERS))));
        }
        if features.contains(&Feature::Reals) {
            scalars.extend([(); 2].map(|()| Type::Real(random.word("float double"))));
        }
        Generator {
            random,
            program: Program::default(),
            scope: Scope {
                repeats: 1,
                ..Scope::default()
            },
            scalars,
            structures: Vec::new(),
            cost: 0,
            line_limit: 0,
            features,
            indent: 0,
            names: 0,
        }
    }

    pub fn has(&self, feature: Feature) -> bool {
        self.features.contains(&feature)
    }

    /// True so often in a program that has the feature, and never in another.
    pub fn uses(&mut self, feature: Feature, percent: usize) -> bool {
        self.has(feature) && self.random.percent(percent)
    }

    pub fn is_pure(&self) -> bool {
        self.scope.inside.as_ref().is_some_and(|it| it.is_pure)
    }

    pub fn has_room(&self) -> bool {
        self.program.lines.len() < self.line_limit
    }

    /// A name that the program has nowhere else.
    pub fn name(&mut self, stem: &str) -> String {
        self.names += 1;
        format!("{stem}{}", self.names)
    }

    pub fn scalar_type(&mut self) -> Type {
        self.random.pick(&self.scalars)
    }

    /// Adds a line, indented by the braces that are open.
    pub fn line(&mut self, text: impl AsRef<str>) {
        let text = text.as_ref();
        self.indent -= usize::from(text.starts_with('}'));
        self.program.lines.push("    ".repeat(self.indent) + text);
        self.indent += usize::from(text.ends_with('{'));
    }

    /// Lets the shrinker delete all that `write` adds.
    pub fn removable(&mut self, write: impl FnOnce(&mut Generator)) {
        let start = self.program.lines.len();
        write(self);
        self.program.removable.push(start..self.program.lines.len());
    }

    /// Runs `write` in a scope one deeper, and then forgets what it has declared.
    pub fn nested(&mut self, write: impl FnOnce(&mut Generator)) {
        let outer = self.scope.clone();
        self.scope.depth += 1;
        self.scope.frees.clear();
        write(self);
        self.scope = outer;
    }

    pub fn add_variable(&mut self, name: &str, ty: &Type) -> &mut Variable {
        self.scope.variables.push(Variable {
            name: name.to_string(),
            ty: ty.clone(),
            depth: self.scope.depth,
            is_reserved: false,
            limit: None,
        });
        self.scope.variables.last_mut().unwrap()
    }

    pub fn add_reserved(&mut self, name: &str, ty: &Type) -> &mut Variable {
        let variable = self.add_variable(name, ty);
        variable.is_reserved = true;
        variable
    }
}
