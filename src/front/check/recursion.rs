//! The rules about definitions that mention each other: recursion stays finite to instantiate, and constants
//! have an order to be evaluated in.

use cranelift_entity::{EntityRef, SecondaryMap};
use petgraph::graph::{DiGraph, NodeIndex};

use super::{Checker, Def, DefKind, Mention, Target};
use crate::base::source::Diagnostic;
use crate::front::syntax::ast::{Expr, ExprKind};

impl Checker<'_> {
    pub(super) fn check_mentions(&mut self) {
        self.check_generic_literals();
        let groups = self.groups();
        let mut group_of = SecondaryMap::<Def, usize>::new();
        for (number, group) in groups.iter().enumerate() {
            group.iter().for_each(|&def| group_of[def] = number);
        }
        for (number, group) in groups.iter().enumerate() {
            let reported = self.diagnostics.len();
            let is_member = |def: Def| group_of[def] == number;
            let is_constant = |def: &Def| {
                matches!(
                    self.out.definitions[*def].kind,
                    DefKind::Constant(..) | DefKind::Count(_)
                )
            };
            let constant = group.iter().copied().find(is_constant);
            if self.out.definitions[group[0]]
                .mentions
                .iter()
                .any(|mention| is_member(mention.target))
            {
                match constant {
                    Some(constant) => self
                        .diagnostics
                        .push(self.constant_cycle(constant, group, is_member)),
                    None => group
                        .iter()
                        .for_each(|&def| self.check_recursion(def, is_member)),
                }
            }
            let definitions = &mut self.out.definitions;
            let mentioned = group
                .iter()
                .flat_map(|&def| &definitions[def].mentions)
                .map(|mention| mention.target);
            if self.diagnostics.len() > reported
                || mentioned
                    .chain(group.clone())
                    .any(|def| definitions[def].broken)
            {
                group.iter().for_each(|&def| definitions[def].broken = true);
            } else {
                self.out.constants.extend(constant);
            }
        }
    }

    /// The definitions that mention each other in a cycle form one group. A group comes after those it mentions.
    fn groups(&self) -> Vec<Vec<Def>> {
        let mut graph = DiGraph::<(), ()>::new();
        self.out
            .definitions
            .keys()
            .for_each(|_| _ = graph.add_node(()));
        for (def, definition) in &self.out.definitions {
            for mention in &definition.mentions {
                graph.add_edge(
                    NodeIndex::new(def.index()),
                    NodeIndex::new(mention.target.index()),
                    (),
                );
            }
        }
        // Unlike Tarjan's algorithm in petgraph, this one does not recurse.
        let components = petgraph::algo::kosaraju_scc(&graph).into_iter();
        let sorted = components.map(|mut nodes| {
            nodes.sort_unstable();
            nodes
                .into_iter()
                .map(|node| Def::new(node.index()))
                .collect()
        });
        sorted.collect()
    }

    fn constant_cycle(
        &self,
        constant: Def,
        group: &[Def],
        is_member: impl Fn(Def) -> bool,
    ) -> Diagnostic {
        let describe = |def: Def| match &self.out.definitions[def] {
            count if matches!(count.kind, DefKind::Count(_)) => {
                format!("the count of `{}`", count.name)
            }
            named => format!("`{}`", named.name),
        };
        let shown = || group.iter().copied().filter(|&def| def != constant).take(4);
        let others: Vec<String> = shown().map(describe).collect();
        let through = if others.is_empty() {
            String::new()
        } else {
            format!(", through {}", others.join(", "))
        };
        let mut diagnostic = Diagnostic::error(
            "constant-cycle",
            format!("{} depends on itself{through}", describe(constant)),
        );
        for def in [constant].into_iter().chain(shown()) {
            if let Some(mention) = self.out.definitions[def]
                .mentions
                .iter()
                .find(|mention| is_member(mention.target))
            {
                diagnostic = diagnostic.label(
                    mention.span,
                    format!("{} needs {}", describe(def), describe(mention.target)),
                );
            }
        }
        diagnostic
            .help("a constant is computed before its uses, so give one of these a value of its own")
    }

    fn check_recursion(&mut self, def: Def, is_member: impl Fn(Def) -> bool) {
        let definition = &self.out.definitions[def];
        if self.out.types.holds_function(definition.signature.result) {
            let message = format!(
                "`{}` is recursive, so its result cannot hold a function",
                definition.name
            );
            self.diagnostics.push(
                Diagnostic::error("invalid-recursion", message)
                    .label(definition.name.span, "it mentions itself, directly or through others")
                    .help("functions are resolved at compile time; return the values that the closure would capture"),
            );
        }
        for position in 0..if definition.broken {
            0
        } else {
            definition.mentions.len()
        } {
            let target = self.out.definitions[def].mentions[position].target;
            if is_member(target) {
                let parameters = self.out.definitions[target]
                    .signature
                    .parameters
                    .iter()
                    .enumerate();
                let functions: Vec<usize> = parameters
                    .filter(|&(_, &ty)| self.out.types.holds_function(ty))
                    .map(|(at, _)| at)
                    .collect();
                let problem = self.recursive_mention(
                    def,
                    &self.out.definitions[def].mentions[position],
                    &functions,
                );
                self.diagnostics.extend(problem);
            }
        }
    }

    /// `functions` are the positions of the target's parameters that hold functions.
    fn recursive_mention(
        &self,
        def: Def,
        mention: &Mention,
        functions: &[usize],
    ) -> Option<Diagnostic> {
        let name = &self.out.definitions[mention.target].name;
        let invalid = |message: String| Diagnostic::error("invalid-recursion", message);
        let Some(ExprKind::Call { arguments, .. }) = mention.call.map(|call| &self.ast[call].kind)
        else {
            return (!functions.is_empty() || !mention.type_arguments.is_empty()).then(|| {
                invalid(format!(
                    "`{name}` has type or function parameters, so in its own recursion it can only be called"
                ))
                .label(mention.span, "used as a value")
                .help(format!("call it from a closure, such as `|x| {name}(x)`"))
            });
        };
        // Between different functions the positions need not match.
        let unchanged = |position: usize, own: Option<usize>| {
            own.is_some_and(|own| own == position || def != mention.target)
        };
        let mut types = mention.type_arguments.iter().enumerate();
        if let Some((_, &ty)) =
            types.find(|&(position, &ty)| !unchanged(position, self.parameter_position(ty)))
        {
            return Some(
                invalid(format!("a recursive call of `{name}` must pass on its type parameters unchanged"))
                    .label(mention.span, format!("here one becomes {}", self.out.types.describe(ty)))
                    .help("each set of types gets its own copy of the function, so new types could go on without end"),
            );
        }
        let &changed = functions.iter().find(|&&position| {
            !unchanged(position, self.own_parameter(def, arguments[position]))
        })?;
        Some(
            invalid(format!(
                "a recursive call of `{name}` must pass on its function parameters unchanged"
            ))
            .label(
                self.ast[arguments[changed]].span,
                "this is not the parameter itself",
            )
            .help("functions are resolved at compile time; pass what changes as an ordinary value"),
        )
    }

    fn own_parameter(&self, def: Def, argument: Expr) -> Option<usize> {
        let DefKind::Function(function) = self.out.definitions[def].kind else {
            return None;
        };
        let &Target::Local(local) = self.out.targets.get(&argument)? else {
            return None;
        };
        function.position_of(local)
    }
}
