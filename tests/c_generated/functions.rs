//! Functions, their calls, and the whole program.

use crate::expressions::bare;
use crate::generator::{Feature, Function, Generator};
use crate::program::Program;
use crate::types::{INT, Type};

/// About the most statements that one call site may run, over all its repeats.
const MAX_CALL_COST: usize = 150;

pub fn generate(seed: u64) -> Program {
    let mut generator = Generator::new(seed);
    generator.file_scope();
    generator.main_function();
    generator.program
}

impl Generator {
    fn file_scope(&mut self) {
        if self.has(Feature::Structures) {
            for _ in 0..self.random.between(1, 2) {
                self.define_structure();
            }
        }
        if self.has(Feature::Globals) {
            for _ in 0..self.random.between(1, 3) {
                self.removable(Self::declare_static);
            }
        }
        if self.has(Feature::Recursion) {
            self.removable(Self::recursive_functions);
        }
        if self.has(Feature::Functions) || self.has(Feature::FunctionPointers) {
            self.removable(Self::plain_function);
        }
        if self.uses(Feature::Functions, 40) && self.program.lines.len() < 15 {
            self.removable(Self::plain_function);
        }
    }

    fn signature(&mut self) -> Function {
        let mut parameters = Vec::new();
        for _ in 0..self.random.between(1, 3) {
            let mut ty = self.element_type();
            if self.uses(Feature::Pointers, 60) {
                ty = ty.pointer(self.random.between(1, 3));
            }
            parameters.push(ty);
        }
        let is_pure = self.random.percent(35);
        let result = match parameters.iter().find(|it| it.is_pointer()) {
            _ if is_pure => Some(self.scalar_type()),
            Some(pointer) if self.random.percent(35) => Some(pointer.clone()),
            _ => self.random.percent(75).then(|| self.element_type()),
        };
        Function {
            name: self.name("$f"),
            parameters,
            result,
            is_pure,
            is_recursive: false,
            cost: 0,
        }
    }

    fn plain_function(&mut self) {
        let mut function = self.signature();
        self.define(&function, None);
        function.cost = self.cost;
        if self.uses(Feature::FunctionPointers, 50) {
            function = self.forwarder(&function);
        }
        self.scope.functions.push(function);
    }

    /// Defines a function that calls whichever one it is given. The result stands for its call with
    /// `target`, by way of a macro.
    fn forwarder(&mut self, target: &Function) -> Function {
        let apply = self.name("$apply");
        let names: Vec<String> = target.parameters.iter().map(|_| self.name("x")).collect();
        let pointer = heading(target, "(*callee)", &[]);
        let with_pointer =
            heading(target, &apply, &names).replacen('(', &format!("({pointer}, "), 1);
        let keyword = if target.result.is_some() {
            "return "
        } else {
            ""
        };
        self.line(format!("static {with_pointer} {{"));
        self.line(format!("{keyword}callee({});", names.join(", ")));
        self.line("}");
        let name = self.name("$APPLY");
        self.line(format!(
            "#define {name}(...) {apply}({}, __VA_ARGS__)",
            target.name
        ));
        Function {
            name,
            ..target.clone()
        }
    }

    /// Defines a function that calls itself, or two that call each other.
    fn recursive_functions(&mut self) {
        let mut first = self.signature();
        first.parameters.insert(0, INT);
        first.is_recursive = true;
        let mut second = first.clone();
        let mut cost = 0;
        if self.random.percent(30) {
            second.name = self.name("$f");
            self.line(format!("static {};", heading(&first, &first.name, &[])));
            self.define(&second, Some(&first));
            cost = self.cost;
        }
        self.define(&first, Some(&second));
        first.cost = 5 * cost.max(self.cost);
        self.scope.functions.push(first);
    }

    fn define(&mut self, function: &Function, recursion: Option<&Function>) {
        let names: Vec<String> = function.parameters.iter().map(|_| self.name("x")).collect();
        self.line(format!(
            "static {} {{",
            heading(function, &function.name, &names)
        ));
        self.cost = 1;
        self.line_limit = self.program.lines.len() + self.random.between(1, 5);
        self.nested(|this| {
            this.scope.inside = Some(function.clone());
            // The function is likely to be called in a loop.
            this.scope.repeats = 4;
            for (position, (name, ty)) in names.iter().zip(&function.parameters).enumerate() {
                this.add_variable(name, ty).is_reserved = function.is_recursive && position == 0;
            }
            this.nested(|this| this.function_body(&names[0], recursion));
        });
        self.cost = self.cost.div_ceil(4);
        self.line("}");
    }

    fn function_body(&mut self, depth: &str, recursion: Option<&Function>) {
        if let Some(callee) = recursion {
            let leave = self.return_statement().unwrap();
            self.line(format!("if ({depth} <= 0) {leave};"));
            for step in 1..=self.random.between(1, 2) {
                let mut arguments = self.arguments(callee).unwrap();
                arguments[0] = format!("{depth} - {step}");
                let call = format!("{}({})", callee.name, arguments.join(", "));
                self.removable(|this| this.use_call(&call, callee.result.as_ref()));
            }
        }
        self.statement();
        while self.has_room() {
            self.statement();
        }
        if self
            .scope
            .inside
            .as_ref()
            .is_some_and(|it| it.result.is_some())
        {
            let leave = self.return_statement().unwrap();
            self.line(leave + ";");
        }
    }

    /// A `return` for the current function, without its semicolon.
    pub fn return_statement(&mut self) -> Option<String> {
        let Some(function) = self.scope.inside.clone() else {
            return Some(format!("return {} & 127", self.integer(1)));
        };
        let value = match &function.result {
            None => return Some("return".to_string()),
            Some(Type::Pointer(target, extent)) => self.lasting_address(target, *extent)?,
            Some(ty) => self.value(ty, 2)?,
        };
        Some(format!("return {}", bare(&value)))
    }

    /// An address that outlives the call: in a global, or where a parameter points.
    pub fn lasting_address(&mut self, target: &Type, extent: usize) -> Option<String> {
        let variables = self.scope.variables.clone();
        self.scope
            .variables
            .retain(|it| it.depth == 0 || it.ty.is_pointer());
        let address = self.address(target, extent, 1);
        self.scope.variables = variables;
        address
    }

    fn arguments(&mut self, function: &Function) -> Option<Vec<String>> {
        let mut arguments = Vec::new();
        for ty in &function.parameters {
            let value = match (self.value(ty, 0), ty) {
                (Some(value), _) => value,
                // A compound literal lives as long as its block.
                (None, Type::Pointer(target, extent)) => {
                    let array = target.array(*extent);
                    format!("({}){}", array.declare(""), self.initialiser(&array, true))
                }
                (None, _) => return None,
            };
            arguments.push(bare(&value).to_string());
        }
        if function.is_recursive {
            arguments[0] = self.index(5);
        }
        Some(arguments)
    }

    fn call(&mut self, test: impl Fn(&Function) -> bool) -> Option<(String, Option<Type>)> {
        let mut functions = self.scope.functions.clone();
        functions.retain(|it| test(it) && it.cost * self.scope.repeats <= MAX_CALL_COST);
        let function = self.random.pick_if_any(&functions)?;
        let arguments = self.arguments(&function)?;
        self.cost += function.cost * self.scope.repeats;
        Some((
            format!("{}({})", function.name, arguments.join(", ")),
            function.result,
        ))
    }

    pub fn pure_call(&mut self, result: fn(&Type) -> bool) -> Option<String> {
        let (call, _) = self.call(|it| it.is_pure && it.result.as_ref().is_some_and(result))?;
        Some(call)
    }

    /// A call that may have side effects, and the type of its result.
    pub fn any_call(&mut self) -> Option<(String, Option<Type>)> {
        let must_be_pure = self.is_pure();
        self.call(|it| it.is_pure || !must_be_pure)
    }

    pub fn call_statement(&mut self) -> Option<()> {
        let (call, result) = self.any_call()?;
        self.use_call(&call, result.as_ref());
        Some(())
    }

    fn use_call(&mut self, call: &str, result: Option<&Type>) {
        let Some(ty) = result else {
            return self.line(format!("{call};"));
        };
        let name = self.declare("v", ty, call);
        if ty.is_integer() {
            self.accumulate(&name);
        }
    }

    /// From here on, one of the functions is called through a pointer.
    fn declare_function_pointer(&mut self) {
        let name = self.name("callee");
        let last = self.scope.functions.last_mut().unwrap();
        if !last.name.contains("APPLY") {
            let text = format!(
                "{} = {};",
                heading(last, &format!("(*{name})"), &[]),
                last.name
            );
            last.name = name;
            self.line(text);
        }
    }

    /// Declares an `int` whose value mostly comes from a loop, lest the whole program be folded.
    fn declare_unknown(&mut self) {
        let start = self.random.below(100).to_string();
        let name = self.declare("v", &INT, &start);
        if self.random.percent(70) {
            self.removable(|this| {
                this.line(format!("while ({name} > 11) {name} = {name} / 3 - 1;"))
            });
        }
    }

    fn main_function(&mut self) {
        self.line("int $main(void) {");
        self.scope.depth = 2;
        self.removable(Self::declare_unknown);
        for _ in 0..self.random.between(1, 3) {
            self.removable(Self::declare_data);
        }
        for _ in 0..self.random.between(1, 2) {
            self.removable(Self::declaration);
        }
        if self.has(Feature::FunctionPointers) {
            self.removable(Self::declare_function_pointer);
        }
        let written = self.program.lines.len();
        self.line_limit = (written + self.random.between(6, 16))
            .min(36)
            .max(written + 3);
        while self.has_room() {
            self.statement();
        }
        self.removable(|this| _ = this.call_statement());
        self.print_variables();
        self.free_allocations();
        let leave = self.return_statement().unwrap();
        self.removable(|this| this.line(leave + ";"));
    }

    fn print_variables(&mut self) {
        let mut rows: Vec<Row> = Vec::new();
        for variable in &self.scope.variables {
            // What other pointers point to is printed under its own name.
            if variable.is_reserved || !variable.ty.holds_pointer() {
                add_scalars(&mut rows, &variable.name, &variable.ty, &[]);
            }
        }
        for row in rows {
            self.removable(|this| this.line(row.statement()));
        }
    }
}

/// The type and the parameters of a function around `name`. The parameters may lack names.
fn heading(function: &Function, name: &str, names: &[String]) -> String {
    let parameters: Vec<String> = (function.parameters.iter().enumerate())
        .map(|(position, ty)| ty.declare(names.get(position).map_or("", String::as_str)))
        .collect();
    let declarator = format!("{name}({})", parameters.join(", "));
    match &function.result {
        Some(ty) => ty.declare(&declarator),
        None => format!("void {declarator}"),
    }
}

/// The scalars that one `printf` shows, inside loops with these bounds.
struct Row {
    bounds: Vec<String>,
    conversions: Vec<&'static str>,
    values: Vec<String>,
}

const INDICES: [&str; 5] = ["i", "j", "k", "l", "m"];

impl Row {
    fn statement(&self) -> String {
        let loops: String = (INDICES.iter().zip(&self.bounds))
            .map(|(index, bound)| format!("for (int {index} = 0; {index} < {bound}; {index}++) "))
            .collect();
        let format = self.conversions.join(" ");
        format!(
            "{loops}printf(\"{format}\\n\", {});",
            self.values.join(", ")
        )
    }
}

fn add_scalars(rows: &mut Vec<Row>, place: &str, ty: &Type, bounds: &[String]) {
    let mut add_elements = |element: &Type, bound: String| {
        let place = format!("{place}[{}]", INDICES[bounds.len()]);
        add_scalars(rows, &place, element, &[bounds, &[bound]].concat());
    };
    match ty {
        Type::Array(element, length) => add_elements(element, length.text()),
        Type::Pointer(target, extent) => add_elements(target, extent.to_string()),
        Type::Structure(structure) => {
            for (name, ty) in &structure.members {
                add_scalars(rows, &format!("{place}.{name}"), ty, bounds);
            }
        }
        Type::Integer(_) | Type::Real(_) => {
            match rows
                .iter_mut()
                .find(|it| it.bounds == bounds && it.values.len() < 4)
            {
                Some(row) => {
                    row.conversions.push(ty.conversion());
                    row.values.push(place.to_string());
                }
                None => rows.push(Row {
                    bounds: bounds.to_vec(),
                    conversions: vec![ty.conversion()],
                    values: vec![place.to_string()],
                }),
            }
        }
    }
}
