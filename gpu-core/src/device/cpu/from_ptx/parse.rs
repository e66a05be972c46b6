//! Reads a module of PTX. An instruction that cannot be read is kept, and refused only if it is needed.

use super::scan::Scanner;
use super::sites::Sites;
use super::syntax::{Function, Instruction, Meaning, Module, Operand, Scope, Variable, bits};

const SPACES: [&str; 6] = [".reg", ".param", ".local", ".shared", ".global", ".const"];
/// No card has a larger variable.
const MOST_BYTES: usize = 1 << 40;

/// Gives the module, or the token at which it could not be read, and its site.
pub(super) fn parse(text: &str) -> Result<Module<'_>, &str> {
    let mut parser =
        Parser { scanner: Scanner::new(text), module: Module::default(), sites: Sites::new() };
    while !parser.scanner.token.is_empty() {
        parser.item().ok_or(parser.scanner.token)?;
    }
    Ok(Module { sites: parser.sites.chains, ..parser.module })
}

struct Parser<'a> {
    scanner: Scanner<'a>,
    module: Module<'a>,
    sites: Sites,
}

impl<'a> Parser<'a> {
    fn item(&mut self) -> Option<()> {
        let is_extern = self.scanner.take(".extern");
        if SPACES.contains(&self.scanner.token) {
            for (variable, _) in self.declaration(";")? {
                self.module.variables.push(Variable { is_extern, ..variable });
            }
            return Some(());
        }
        let scanner = &mut self.scanner;
        match scanner.modifier()? {
            "version" | "address_size" => drop(scanner.next()),
            "target" => while !scanner.next().is_empty() && scanner.take(",") {},
            "visible" | "weak" | "common" => {}
            "file" => {
                self.module.files.insert(scanner.integer()?, scanner.next().trim_matches('"'));
                while scanner.take(",") && scanner.integer().is_some() {}
            }
            "section" => scanner.skip_through("}"),
            "pragma" => scanner.skip_through(";"),
            "entry" | "func" => self.function()?,
            _ => return None,
        }
        Some(())
    }

    /// The variables of one declaration, each with whether it stands for numbered registers. It ends
    /// with `end`, or if that is empty, after one variable.
    fn declaration(&mut self, end: &str) -> Option<Vec<(Variable<'a>, bool)>> {
        let scanner = &mut self.scanner;
        let (space, mut kind, mut align, mut width) = (scanner.modifier()?, "", 1, 1);
        while let Some(modifier) = scanner.modifier() {
            match modifier {
                "align" => align = scanner.integer().filter(|it| it.is_power_of_two())? as usize,
                "attribute" => scanner.skip_through(")"),
                "v2" | "v4" => width = modifier[1..].parse().ok()?,
                "ptr" | "global" | "shared" | "const" | "local" => {}
                _ => kind = modifier,
            }
        }
        let element = bits(kind).map_or(16, |bits| bits.div_ceil(8));
        let (align, mut found) = (align.max(element * width), Vec::new());
        loop {
            let (name, mut bytes) = (scanner.name()?, element * width);
            let is_numbered = scanner.take("<") && scanner.integer().is_some() && scanner.take(">");
            while scanner.take("[") {
                bytes = bytes
                    .checked_mul(scanner.integer().unwrap_or(0) as usize)
                    .filter(|&it| it < MOST_BYTES)?;
                scanner.expect("]")?;
            }
            let has_values = scanner.take("=");
            let values = match &mut (if has_values {
                scanner.operands(end, false)?
            } else {
                Vec::new()
            })[..]
            {
                [Operand::List(values)] => std::mem::take(values),
                values => values.to_vec(),
            };
            found.push((
                Variable { name, space, kind, align, bytes, values, is_extern: false },
                is_numbered,
            ));
            if has_values || end.is_empty() || scanner.take(end) {
                return Some(found);
            }
            scanner.expect(",")?;
        }
    }

    fn function(&mut self) -> Option<()> {
        let mut function = Function { scopes: vec![Scope::default()], ..Function::default() };
        self.parameters(&mut function)?;
        function.name = self.scanner.name()?;
        self.parameters(&mut function)?;
        function.passed = function.variables.len();
        while let Some(directive) = self.scanner.modifier() {
            let mut product = 1u64;
            while let Some(number) = self.scanner.integer() {
                product = product.saturating_mul(number);
                self.scanner.take(",");
            }
            match directive {
                "maxntid" | "reqntid" => function.max_threads = Some(product),
                "pragma" => self.scanner.skip_through(";"),
                "reqnctapercluster" | "explicitcluster" => {
                    function
                        .body
                        .push(Instruction { opcode: "__cluster_dims__", ..Instruction::default() });
                }
                _ => {}
            }
        }
        if !self.scanner.take(";") {
            self.scanner.expect("{")?;
            self.body(&mut function)?;
            self.module.functions.push(function);
        }
        Some(())
    }

    fn parameters(&mut self, function: &mut Function<'a>) -> Option<()> {
        if self.scanner.take("(") {
            while !self.scanner.take(")") {
                self.declare(function, 0, "")?;
                self.scanner.take(",");
            }
        }
        Some(())
    }

    fn declare(&mut self, function: &mut Function<'a>, scope: usize, end: &str) -> Option<()> {
        for (variable, is_numbered) in self.declaration(end)? {
            let meaning = if is_numbered { Meaning::Numbered } else { Meaning::Variable };
            function.scopes[scope].names.insert(variable.name, meaning(function.variables.len()));
            function.variables.push(variable);
        }
        Some(())
    }

    fn body(&mut self, function: &mut Function<'a>) -> Option<()> {
        let mut innermost = Some(0);
        self.sites.begin_function();
        while let Some(scope) = innermost {
            if self.scanner.take("{") {
                innermost = Some(function.scopes.len());
                function.scopes.push(Scope { outer: Some(scope), ..Scope::default() });
            } else if self.scanner.take("}") {
                innermost = function.scopes[scope].outer;
            } else if self.scanner.take(".loc") {
                self.location()?;
            } else if self.scanner.take(".pragma") {
                self.scanner.skip_through(";");
            } else if SPACES.contains(&self.scanner.token) {
                self.declare(function, scope, ";")?;
            } else if !self.scanner.take(";") {
                self.statement(function, scope)?;
            }
        }
        Some(())
    }

    fn statement(&mut self, function: &mut Function<'a>, scope: usize) -> Option<()> {
        let scanner = &mut self.scanner;
        let mut guard = None;
        if scanner.take("@") {
            let (is_negated, name) = (scanner.take("!"), Operand::Name(scanner.name()?, "", 0));
            guard = Some(if is_negated { Operand::Not(Box::new(name)) } else { name });
        }
        let opcode = scanner.name()?;
        if scanner.take(":") {
            let meaning = if scanner.take(".branchtargets") {
                Meaning::Targets(scanner.operands(";", false)?)
            } else {
                if scanner.take(".callprototype") || scanner.take(".calltargets") {
                    scanner.skip_through(";");
                }
                Meaning::Label(function.body.len())
            };
            function.scopes[scope].names.insert(opcode, meaning);
            return Some(());
        }
        let modifiers = std::iter::from_fn(|| scanner.modifier()).collect();
        let operands = scanner.operands(";", opcode == "call");
        if operands.is_none() {
            scanner.skip_through(";");
        }
        function.body.push(Instruction {
            guard,
            opcode,
            modifiers,
            operands,
            scope,
            site: self.sites.of_instruction(opcode),
        });
        Some(())
    }

    fn location(&mut self) -> Option<()> {
        let scanner = &mut self.scanner;
        let place = |scanner: &mut Scanner| {
            Some([scanner.integer()?, scanner.integer()?, scanner.integer()?])
        };
        let own = place(scanner)?;
        let mut caller = None;
        if scanner.take(",") {
            scanner.skip_through("inlined_at");
            caller = Some(place(scanner)?);
        }
        self.sites.move_to(own, caller, scanner.rest);
        Some(())
    }
}
