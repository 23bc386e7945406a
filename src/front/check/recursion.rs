//! Checks the cycles among definitions, and puts the constants in an order to evaluate them in.
//!
//! The definitions and their references form a graph, whose strongly connected components are
//! visited with the referenced ones first. In a component that has a cycle:
//! - There may be no constant, since it would need its own value.
//! - A recursive call must pass on its type and function parameters unchanged. The elaborator makes
//!   one copy of a function for each set of those, and this rule keeps the copies finite.
//! - No result may hold a function. The elaborator finds out which function a call returns by
//!   building the callee's body first, and in a cycle no body can be first.
//!
//! The same visit marks every definition that refers to a broken one as broken.

use cranelift_entity::{EntityRef, SecondaryMap};
use petgraph::graph::{DiGraph, NodeIndex};

use super::checked::{Def, DefKind, Reference, Target};
use super::checker::Checker;
use crate::base::source::Diagnostic;
use crate::front::syntax::ast::{Expr, ExprKind};

/// The most other definitions that the error about a constant's cycle names.
const MAX_NAMED_IN_CYCLE: usize = 4;

impl Checker<'_> {
    pub fn check_cycles(&mut self) {
        let components = self.components();
        let mut component_of = SecondaryMap::<Def, usize>::new();
        for (index, members) in components.iter().enumerate() {
            for &def in members {
                component_of[def] = index;
            }
        }
        for (index, members) in components.iter().enumerate() {
            self.check_component(members, |def| component_of[def] == index);
        }
    }

    /// Returns the strongly connected components, each after those that it refers to.
    fn components(&self) -> Vec<Vec<Def>> {
        let mut graph = DiGraph::<(), ()>::new();
        for _ in self.checked.definitions.keys() {
            graph.add_node(());
        }
        let node = |def: Def| NodeIndex::new(def.index());
        for (def, definition) in &self.checked.definitions {
            for reference in &definition.references {
                graph.add_edge(node(def), node(reference.target), ());
            }
        }
        // Unlike petgraph's Tarjan, its Kosaraju does not recurse, so a long chain of calls cannot
        // overflow the stack.
        let mut components = Vec::new();
        for mut nodes in petgraph::algo::kosaraju_scc(&graph) {
            nodes.sort_unstable();
            components.push(nodes.iter().map(|node| Def::new(node.index())).collect());
        }
        components
    }

    fn check_component(&mut self, members: &[Def], is_member: impl Fn(Def) -> bool + Copy) {
        let diagnostics_before = self.diagnostics.len();
        let constant = members.iter().copied().find(|&def| {
            let kind = self.checked.definitions[def].kind;
            matches!(kind, DefKind::Constant(..) | DefKind::Count(_))
        });

        // If there is a cycle, every member is on one, so it is enough to look at the first.
        let has_cycle = self.first_reference_to(members[0], is_member).is_some();
        if has_cycle && let Some(constant) = constant {
            let problem = self.constant_cycle(constant, members, is_member);
            self.diagnostics.push(problem);
        } else if has_cycle {
            for &def in members {
                self.check_recursive_function(def, is_member);
            }
        }

        let has_new_error = self.diagnostics.len() > diagnostics_before;
        if has_new_error || members.iter().any(|&def| self.is_or_uses_broken(def)) {
            for &def in members {
                self.checked.definitions[def].broken = true;
            }
        } else {
            self.checked.constants.extend(constant);
        }
    }

    fn first_reference_to(&self, def: Def, is_wanted: impl Fn(Def) -> bool) -> Option<&Reference> {
        let mut references = self.checked.definitions[def].references.iter();
        references.find(|reference| is_wanted(reference.target))
    }

    fn is_or_uses_broken(&self, def: Def) -> bool {
        let is_broken = |def: Def| self.checked.definitions[def].broken;
        is_broken(def) || self.first_reference_to(def, is_broken).is_some()
    }

    fn constant_cycle(
        &self,
        constant: Def,
        members: &[Def],
        is_member: impl Fn(Def) -> bool + Copy,
    ) -> Diagnostic {
        let describe = |def: Def| {
            let definition = &self.checked.definitions[def];
            match definition.kind {
                DefKind::Count(_) => format!("the count of `{}`", definition.name),
                _ => format!("`{}`", definition.name),
            }
        };
        let others = members.iter().copied().filter(|&def| def != constant);
        let others: Vec<Def> = others.take(MAX_NAMED_IN_CYCLE).collect();

        let mut message = format!("{} depends on itself", describe(constant));
        if !others.is_empty() {
            let names: Vec<String> = others.iter().copied().map(describe).collect();
            message += &format!(", through {}", names.join(", "));
        }
        let mut problem = Diagnostic::error("constant-cycle", message);
        for def in [constant].into_iter().chain(others) {
            if let Some(reference) = self.first_reference_to(def, is_member) {
                let label = format!("{} needs {}", describe(def), describe(reference.target));
                problem = problem.label(reference.span, label);
            }
        }
        problem
            .help("a constant is computed before its uses, so give one of these a value of its own")
    }

    fn check_recursive_function(&mut self, def: Def, is_member: impl Fn(Def) -> bool) {
        let definitions = &self.checked.definitions;
        let definition = &definitions[def];
        let result = definition.signature.result;
        if self.checked.types.holds_function(result) {
            let name = &definition.name;
            let message = format!("`{name}` is recursive, so its result cannot hold a function");
            let help = "functions are resolved at compile time; return the values that the \
                        closure would capture";
            self.diagnostics.push(
                Diagnostic::error("invalid-recursion", message)
                    .label(name.span, "it mentions itself, directly or through others")
                    .help(help),
            );
        }
        // The calls in a broken function may have the wrong number of arguments.
        if definition.broken {
            return;
        }
        for reference in &definition.references {
            if !is_member(reference.target) {
                continue;
            }
            let parameters = &definitions[reference.target].signature.parameters;
            let function_parameters: Vec<usize> = (0..parameters.len())
                .filter(|&position| self.checked.types.holds_function(parameters[position]))
                .collect();
            if let Err(problem) = self.check_recursive_use(def, reference, &function_parameters) {
                self.diagnostics.push(problem);
            }
        }
    }

    /// `function_parameters` are the positions of the target's parameters that hold functions.
    fn check_recursive_use(
        &self,
        caller: Def,
        reference: &Reference,
        function_parameters: &[usize],
    ) -> Result<(), Diagnostic> {
        let name = &self.checked.definitions[reference.target].name;
        let call = reference.call.map(|call| &self.ast[call].kind);
        let Some(ExprKind::Call { arguments, .. }) = call else {
            if function_parameters.is_empty() && reference.type_arguments.is_empty() {
                return Ok(());
            }
            let message = format!(
                "`{name}` has type or function parameters, so in its own recursion it can only be \
                 called"
            );
            let help = format!("call it from a closure, such as `|x| {name}(x)`");
            return Err(Diagnostic::error("invalid-recursion", message)
                .label(reference.span, "used as a value")
                .help(help));
        };

        // An argument is unchanged if it is one of the caller's own parameters. When a function
        // calls itself, the parameter must also keep its position.
        let is_unchanged = |position: usize, own_position: Option<usize>| {
            own_position.is_some_and(|own| own == position || caller != reference.target)
        };
        let types = &self.checked.types;
        for (position, &ty) in reference.type_arguments.iter().enumerate() {
            if !is_unchanged(position, types.parameter_position(ty)) {
                let message = format!(
                    "a recursive call of `{name}` must pass on its type parameters unchanged"
                );
                let label = format!("here one becomes {}", types.describe(ty));
                let help = "each set of types gets its own copy of the function, so new types \
                            could go on without end";
                return Err(Diagnostic::error("invalid-recursion", message)
                    .label(reference.span, label)
                    .help(help));
            }
        }
        for &position in function_parameters {
            let argument = arguments[position];
            if !is_unchanged(position, self.position_as_parameter(caller, argument)) {
                let message = format!(
                    "a recursive call of `{name}` must pass on its function parameters unchanged"
                );
                let help = "functions are resolved at compile time; pass what changes as an \
                            ordinary value";
                return Err(Diagnostic::error("invalid-recursion", message)
                    .label(self.ast[argument].span, "this is not the parameter itself")
                    .help(help));
            }
        }
        Ok(())
    }

    /// Returns the position of the parameter of `def` that `expr` names, if it names one.
    fn position_as_parameter(&self, def: Def, expr: Expr) -> Option<usize> {
        let DefKind::Function(function) = self.checked.definitions[def].kind else {
            return None;
        };
        let &Target::Local(local) = self.checked.targets.get(&expr)? else {
            return None;
        };
        function.position_of(local)
    }
}
