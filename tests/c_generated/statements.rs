//! Statements other than loops. Two side effects always have a sequence point between them.

use crate::expressions::bare;
use crate::generator::{Feature, Generator};
use crate::types::{COUNTER, INT, Type};

/// A rule gives `None`, and writes nothing, if the scope lacks what it needs.
type Rule = fn(&mut Generator) -> Option<()>;

impl Generator {
    /// Writes the statements of a block, without its braces.
    pub fn block(&mut self) {
        self.nested(|this| {
            this.statement();
            while this.has_room() && this.random.percent(50) {
                this.statement();
            }
            this.free_allocations();
        });
    }

    pub fn free_allocations(&mut self) {
        if !self.scope.frees.is_empty() {
            self.scope.variables.retain(|it| !it.ty.holds_pointer());
        }
        for free in std::mem::take(&mut self.scope.frees) {
            self.removable(|this| this.line(free));
        }
    }

    pub fn statement(&mut self) {
        self.cost += self.scope.repeats;
        let mut rules: Vec<Rule> = vec![Self::assignment; 4];
        let mut offer = |is_possible: bool, weight: usize, rule: Rule| {
            rules.extend(vec![rule; if is_possible { weight } else { 0 }]);
        };
        let has_effects = !self.is_pure();
        let has_pointers = self.has(Feature::Pointers) || self.has(Feature::StoredPointers);
        offer(self.has(Feature::SideEffects), 3, Self::sequenced_effects);
        offer(self.has(Feature::Structures), 2, Self::copy_structure);
        offer(has_pointers, 2, Self::move_pointer);
        offer(has_pointers, 1, Self::swap_pointers);
        offer(
            self.has(Feature::MemoryFunctions) && has_effects,
            3,
            Self::memory_function,
        );
        offer(
            self.has(Feature::Exits) || self.has(Feature::Goto),
            4,
            Self::leave,
        );
        offer(true, 5, Self::call_statement);
        offer(has_effects && self.scope.depth > 2, 1, Self::trace);
        if self.has_room() && self.scope.depth < 7 {
            offer(true, 2, Self::if_statement);
            offer(true, 4, Self::counted_loop);
            offer(true, 2, Self::local_declaration);
            offer(self.has(Feature::Switch), 3, Self::switch);
            offer(self.has(Feature::Goto), 2, Self::labelled_block);
            offer(self.has(Feature::Goto), 1, Self::jump_into_block);
            offer(self.has(Feature::Pointers), 1, Self::null_test);
            offer(self.has(Feature::Pointers), 2, Self::pointer_loop);
            offer(self.has(Feature::Lists) && has_effects, 4, Self::list_loop);
            offer(
                self.has(Feature::OpenMp) && has_effects,
                5,
                Self::parallel_loop,
            );
        }
        self.removable(|this| {
            for _ in 0..20 {
                let rule = this.random.pick(&rules);
                if rule(this).is_some() {
                    return;
                }
            }
            this.line(";");
        });
    }

    fn local_declaration(&mut self) -> Option<()> {
        self.declaration();
        self.statement();
        Some(())
    }

    /// An expression that changes one scalar.
    pub fn effect(&mut self, size: usize) -> Option<String> {
        let place = self.writable_place(|it| it.ty.is_scalar())?;
        let target = self.spell(&place);
        let choice = self.random.below(12);
        if choice == 0 {
            return Some(format!("{target}{}", self.random.word("++ --")));
        }
        if choice == 1 {
            return Some(format!("{}{target}", self.random.word("++ --")));
        }
        if choice < 6 {
            return Some(format!(
                "{target} = {}",
                bare(&self.scalar(&place.ty, size))
            ));
        }
        let value = self.integer(size);
        Some(match choice {
            6 | 7 if place.ty.is_real() => format!("{target} *= {}", self.random.word("0.9 -0.3f")),
            8 if place.ty.is_real() => format!("{target} -= {value} % 9"),
            _ if place.ty.is_real() => format!("{target} += {} / 4096", self.real(size)),
            6 => format!(
                "{target} {} {}",
                self.random.word("/= %="),
                self.divisor(&value)
            ),
            7 => format!("{target} {} {value} & 7", self.random.word("<<= >>=")),
            8 if self.uses(Feature::Reals, 50) => format!("{target} *= 0.4"),
            _ => format!(
                "{target} {} {}",
                self.random.word("+= += += -= *= ^= |= &="),
                bare(&value)
            ),
        })
    }

    fn assignment(&mut self) -> Option<()> {
        let size = self.random.between(1, 2);
        let effect = self.effect(size)?;
        self.line(effect + ";");
        Some(())
    }

    fn sequenced_effects(&mut self) -> Option<()> {
        let first = self.effect(0)?;
        let second = match self.random.percent(40).then(|| self.any_call()).flatten() {
            Some((call, Some(ty))) if ty.is_scalar() => call,
            _ => self.effect(1)?,
        };
        let condition = self.condition();
        let expression = match self.random.below(6) {
            0 => format!("{condition} && ({second})"),
            1 => format!("({first}) || ({second})"),
            2 => format!("({first}) && {condition} && ({second})"),
            3 => format!("{condition} ? ({first}) > 1 : !({second})"),
            4 => format!("(({first}, {second}) != 0)"),
            _ => {
                let place = self.writable_place(|it| it.ty.is_integer())?;
                let target = self.spell(&place);
                let change = match self.random.below(3) {
                    0 => format!("{target}{}", self.random.word("++ --")),
                    1 => format!("{}{target}", self.random.word("++ --")),
                    _ => format!(
                        "({target} {} {})",
                        self.random.word("= += *="),
                        self.integer(0)
                    ),
                };
                let name = self.declare("v", &Type::Integer("long"), &change);
                return self.accumulate(&name);
            }
        };
        if self.random.percent(40) {
            self.line(format!("{expression};"));
            return Some(());
        }
        let name = self.declare("v", &INT, &expression);
        self.accumulate(&name)
    }

    /// Mixes an integer into some variable, so that a wrong value is likely to be printed.
    pub fn accumulate(&mut self, value: &str) -> Option<()> {
        let depth = self.scope.depth;
        if let Some(place) = self.writable_place(|it| it.ty.is_integer() && it.root.depth < depth) {
            let target = self.spell(&place);
            self.removable(|this| this.line(format!("{target} = {target} * 3 + {value};")));
        }
        Some(())
    }

    fn trace(&mut self) -> Option<()> {
        let place = self.place(|it| it.ty.is_scalar() && it.ty != COUNTER)?;
        let value = self.spell(&place);
        self.line(format!(
            "printf(\"{}\\n\", {});",
            place.ty.conversion(),
            bare(&value)
        ));
        Some(())
    }

    fn copy_structure(&mut self) -> Option<()> {
        let place = self
            .writable_place(|it| matches!(it.ty, Type::Structure(_)) && !it.ty.holds_pointer())?;
        let target = self.spell(&place);
        let mut value = self.value(&place.ty, 0)?;
        if self.random.percent(20) {
            value = format!(
                "{} ? {value} : {}",
                self.condition(),
                self.value(&place.ty, 0)?
            );
        }
        self.line(format!("{target} = {value};"));
        Some(())
    }

    fn move_pointer(&mut self) -> Option<()> {
        let place = self.writable_place(|it| it.ty.is_pointer() && !it.is_indirect())?;
        let (element, extent) = place.elements()?;
        let value = match place.root.depth {
            // The function may return a parameter, which must then not point to another.
            1 => self.lasting_address(element, extent)?,
            depth => self.address(element, extent, depth)?,
        };
        let target = self.spell(&place);
        self.line(format!("{target} = {};", bare(&value)));
        Some(())
    }

    fn swap_pointers(&mut self) -> Option<()> {
        let one = self.writable_place(|it| it.ty.is_pointer() && !it.is_indirect())?;
        let other = self.writable_place(|it| {
            let is_alike = it.ty == one.ty && it.root.depth == one.root.depth;
            is_alike && !it.is_indirect() && it.root.name != one.root.name
        })?;
        let left = self.spell(&one);
        let right = self.spell(&other);
        let saved = self.declare("p", &one.ty, &left);
        self.line(format!("{left} = {right};"));
        self.line(format!("{right} = {saved};"));
        Some(())
    }

    fn memory_function(&mut self) -> Option<()> {
        let Type::Pointer(element, count) = self.pointer_type()? else {
            return None;
        };
        let target = self.value(&element.pointer(count), 0)?;
        let source = self.value(&element.pointer(count), 0)?;
        let count_text = match self.random.percent(30) {
            true => format!("({})", self.index(count + 1)),
            false => count.to_string(),
        };
        let size = format!("{count_text} * sizeof({})", element.declare(""));
        match self.random.below(3) {
            0 => {
                let takes_any_byte = element.is_integer() && *element != Type::Integer("_Bool");
                let byte = self.random.word(if takes_any_byte {
                    "0 1 0xff -1 0x5a"
                } else {
                    "0"
                });
                self.line(format!("memset({target}, {byte}, {size});"));
            }
            1 => self.line(format!("memmove({target}, {source}, {size});")),
            _ => {
                // The copy is a new array, so it overlaps nothing.
                let name = self.name("a");
                let ty = element.array(count);
                self.line(ty.declare(&name) + ";");
                self.line(format!("memcpy({name}, {source}, sizeof {name});"));
                self.add_variable(&name, &ty);
            }
        }
        Some(())
    }

    fn if_statement(&mut self) -> Option<()> {
        let condition = match self.uses(Feature::SideEffects, 40) {
            true => format!(
                "{} {} ({})",
                self.condition(),
                self.random.word("&& ||"),
                self.effect(0)?
            ),
            false => self.condition(),
        };
        self.line(format!("if ({}) {{", bare(&condition)));
        self.block();
        if self.random.percent(40) {
            self.removable(|this| {
                this.line("} else {");
                this.block();
            });
        }
        self.line("}");
        Some(())
    }

    fn null_test(&mut self) -> Option<()> {
        let ty = self.pointer_type()?;
        let address = self.value(&ty, 0)?;
        let name = self.name("q");
        let condition = self.condition();
        self.line(format!(
            "{} = {condition} ? {address} : NULL;",
            ty.declare(&name)
        ));
        let test = self
            .random
            .pick(&["@", "@ != NULL", "!(@ == 0)"])
            .replace('@', &name);
        self.line(format!("if ({test}) {{"));
        self.nested(|this| {
            this.add_variable(&name, &ty);
            this.block();
        });
        self.line("}");
        Some(())
    }

    fn switch(&mut self) -> Option<()> {
        let value = self.integer(0);
        let selector = self
            .random
            .pick(&["@", "@ & 3", "@ % 4", "@ & 7"])
            .replace('@', &value);
        let mut labels = Vec::from([0, 1, 2, 3, -1, 5].map(|it| format!("case {it}:")));
        labels.extend(["default:".to_string()]);
        self.line(format!("switch ({selector}) {{"));
        self.nested(|this| {
            this.scope.can_break = true;
            for _ in 0..this.random.between(2, 4) {
                let position = match this.random.percent(25) {
                    true => labels.len() - 1,
                    false => this.random.below(labels.len()),
                };
                let label = labels.remove(position);
                this.removable(|this| this.case(&label));
            }
        });
        self.line("}");
        Some(())
    }

    fn case(&mut self, label: &str) {
        match self.effect(1) {
            Some(effect) if self.random.percent(60) => self.line(format!("{label} {effect};")),
            _ => {
                self.line(format!("{label} {{"));
                self.block();
                self.line("}");
            }
        }
        if self.random.percent(55) {
            self.removable(|this| this.line("    break;"));
        }
    }

    /// Writes a jump under a condition.
    pub fn leave(&mut self) -> Option<()> {
        let mut jumps = Vec::new();
        for label in &self.scope.labels {
            jumps.extend(vec![format!("goto {label}"); 2]);
        }
        jumps.extend(self.scope.can_break.then(|| "break".to_string()));
        jumps.extend(self.scope.can_continue.then(|| "continue".to_string()));
        // Leaving `main` skips what it prints at its end, so that is rare.
        if self.scope.inside.is_some() || self.random.percent(6) {
            jumps.extend(self.return_statement());
        }
        if !self.is_pure() && self.random.percent(4) {
            jumps.push(format!("exit({} & 127)", self.integer(1)));
        }
        let jump = self.random.pick_if_any(&jumps)?;
        let condition = self.condition();
        self.line(format!("if ({}) {jump};", bare(&condition)));
        Some(())
    }

    /// A block or a loop, with a label after it that its statements may jump to.
    fn labelled_block(&mut self) -> Option<()> {
        let label = self.name("done");
        self.line("{");
        self.nested(|this| {
            this.scope.labels.push(label.clone());
            if this.random.percent(40) || this.counted_loop().is_none() {
                this.removable(|this| _ = this.leave());
            }
            this.statement();
            this.free_allocations();
        });
        self.line("}");
        self.line(format!("{label}:;"));
        Some(())
    }

    fn jump_into_block(&mut self) -> Option<()> {
        let skipped = self.effect(1)?;
        let label = self.name("inside");
        let jump = self.condition();
        let condition = self.condition();
        let counter = self.random.percent(25).then(|| self.name("n"));
        if let Some(counter) = &counter {
            self.line(format!("int {counter} = 2;"));
        }
        self.removable(|this| this.line(format!("if ({}) goto {label};", bare(&jump))));
        match &counter {
            Some(counter) => self.line(format!("while ({counter}-- > 0) {{")),
            None => self.line(format!("if ({}) {{", bare(&condition))),
        }
        self.removable(|this| this.line(skipped + ";"));
        self.line(format!("{label}:;"));
        match counter {
            Some(_) => self.loop_body(3),
            None => self.block(),
        }
        self.line("}");
        Some(())
    }
}
