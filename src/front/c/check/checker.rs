//! The state of checking. Each kind of syntax adds its methods to [`Checker`] in a file of its own.

use cranelift_entity::EntityRef;
use lang_c::span::Node;
use rustc_hash::{FxHashMap, FxHashSet};

use super::scopes::{Scopes, Symbol};
use crate::base::source::{Diagnostic, Span};
use crate::front::c::errors::Checked;
use crate::front::c::read::{ReductionOperator, Unit};
use crate::front::c::tree::{Block, Expr, Function, Label, Program, Site, Stmt, VariableData};
use crate::front::c::types::{Type, Variable};

pub struct Checker<'a> {
    pub unit: &'a Unit,
    pub program: Program,
    pub scopes: Scopes,
    /// The functions and variables that all files share, by name.
    pub externals: FxHashMap<String, Symbol>,
    /// The globals that have been given an initialiser, and where.
    pub initialised: FxHashMap<Variable, Span>,
    pub strings: FxHashMap<Vec<u8>, Variable>,
    /// The function whose body is being checked.
    pub function: Option<FunctionState>,
    /// The statements that work out the dimensions of the types that have just been read. Whoever
    /// has asked for those types takes them.
    pub dimension_statements: Vec<Stmt>,
    labels_and_sites: usize,
}

pub struct FunctionState {
    pub id: Function,
    pub result_type: Type,
    /// It holds the result, or for a structure the address at which the caller wants it.
    pub result: Option<Variable>,
    pub return_label: Label,
    pub break_label: Option<Label>,
    pub continue_label: Option<Label>,
    /// The labels that a `Leave` names.
    pub left: FxHashSet<Label>,
    /// The labels that a `goto` names.
    pub goto_labels: FxHashMap<String, Label>,
    pub switch: Option<Switch>,
    /// How many variables there were at the start of the OpenMP team around this point, or 0.
    pub variables_before_team: usize,
    /// The reductions of the OpenMP `parallel` region around this point.
    pub team_reductions: Vec<TeamReduction>,
}

#[derive(Clone)]
pub struct TeamReduction {
    pub operator: ReductionOperator,
    pub name: String,
    /// The thread's part of it.
    pub part: Variable,
}

/// The cases of a `switch` that have been read so far.
#[derive(Default)]
pub struct Switch {
    pub cases: Vec<Case>,
}

pub struct Case {
    pub label: Label,
    pub span: Span,
    /// The least and the greatest value. `default` has none.
    pub range: Option<[Operand; 2]>,
}

/// An expression with its type.
#[derive(Clone)]
pub struct Operand {
    pub expr: Expr,
    pub ty: Type,
    /// `expr` is the address of the object or function that the expression stands for. That is so
    /// for every lvalue, array and structure.
    pub is_place: bool,
}

impl Operand {
    pub fn value(expr: Expr, ty: Type) -> Operand {
        let is_place = matches!(ty, Type::Struct(_));
        Operand { expr, ty, is_place }
    }

    pub fn place(address: Expr, ty: Type) -> Operand {
        Operand {
            expr: address,
            ty,
            is_place: true,
        }
    }

    pub fn span(&self) -> Span {
        self.expr.span
    }
}

impl<'a> Checker<'a> {
    pub fn new(unit: &'a Unit) -> Checker<'a> {
        Checker {
            unit,
            program: Program::default(),
            scopes: Scopes::of_file(),
            externals: FxHashMap::default(),
            initialised: FxHashMap::default(),
            strings: FxHashMap::default(),
            function: None,
            dimension_statements: Vec::new(),
            labels_and_sites: Label::PROGRAM.index(),
        }
    }

    pub fn start_unit(&mut self, unit: &'a Unit) {
        self.unit = unit;
        self.scopes = Scopes::of_file();
    }

    pub fn span<T>(&self, node: &Node<T>) -> Span {
        self.unit.span(node.span)
    }

    /// Returns the preprocessed text of a node, without its spaces.
    pub fn spelling<T>(&self, node: &Node<T>) -> String {
        let text = &self.unit.text()[node.span.start..node.span.end];
        text.split_whitespace().collect()
    }

    pub fn describe(&self, ty: &Type) -> String {
        self.program.structs.describe(ty)
    }

    pub fn state(&mut self) -> &mut FunctionState {
        self.function.as_mut().expect("a body is being checked")
    }

    pub fn new_label(&mut self) -> Label {
        self.labels_and_sites += 1;
        Label::new(self.labels_and_sites)
    }

    pub fn new_site(&mut self) -> Site {
        self.labels_and_sites += 1;
        Site::new(self.labels_and_sites)
    }

    /// Adds a variable that belongs to no scope yet.
    pub fn new_variable(&mut self, description: String, ty: Type) -> Variable {
        self.program.variables.push(VariableData {
            description,
            ty,
            is_const: false,
            span: None,
            initial: None,
            text: None,
            dimension: None,
            problem: None,
        })
    }

    /// Adds a variable that ends with the innermost scope.
    pub fn new_local(&mut self, description: String, ty: Type) -> Variable {
        let variable = self.new_variable(description, ty);
        self.scopes.add_variable(variable);
        variable
    }

    pub fn new_temporary(&mut self, ty: Type) -> Variable {
        self.new_local("a temporary value".to_owned(), ty)
    }

    /// Returns the block that `build` fills, in a scope of its own.
    pub fn scoped(
        &mut self,
        build: impl FnOnce(&mut Self, &mut Vec<Stmt>) -> Checked<()>,
    ) -> Block {
        self.scopes.enter();
        let mut statements = Vec::new();
        if let Err(error) = build(self, &mut statements) {
            statements.push(self.refused(error));
        }
        Block {
            variables: self.scopes.leave(),
            statements,
        }
    }

    /// Returns the statement that stands for one with an error.
    pub fn refused(&mut self, error: Box<Diagnostic>) -> Stmt {
        self.dimension_statements.clear();
        if !self.program.problems.contains(&error) {
            self.program.problems.push(*error.clone());
        }
        Stmt::Refused(error)
    }
}
