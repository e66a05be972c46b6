//! Writes a module's functions and variables as C++. Registers become locals and labels `goto`s, and
//! each instruction calls a function of `instructions/`.

use std::collections::{BTreeMap, HashMap};

use super::flow;
use super::syntax::{Function, Instruction, Meaning, Module, Operand, Variable, bits};

/// The variables of libcu++, Thrust and CUB, of which a module has a thousand that nothing uses.
const LIBRARIES: [&str; 3] = ["4cuda", "6thrust", "3cub"];

/// What the translation lacks, and the site that needs it.
#[derive(Debug)]
pub(super) struct Refusal {
    pub what: String,
    pub site: usize,
}

/// What a profile needs to know of an instruction.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Step {
    pub site: usize,
    /// The number of the first of its run with no branch.
    pub leader: usize,
}

#[derive(Default)]
pub(super) struct Translation {
    pub source: String,
    /// By the numbers under which instructions are counted.
    pub steps: Vec<Step>,
    /// The variables whose first values hold addresses.
    pub with_addresses: Vec<String>,
}

/// Translates `entries`, and all that they need.
pub(super) fn translate(
    module: &Module,
    entries: &[&str],
    is_profiled: bool,
) -> Result<Translation, Refusal> {
    let functions =
        module.functions.iter().enumerate().map(|(at, it)| (it.name, Symbol::Function(at)));
    let variables = module.variables.iter().map(|it| (it.name, Symbol::Variable(it)));
    let mut linker = Linker { symbols: functions.chain(variables).collect(), ..Linker::default() };
    let mut exports = String::new();
    let absent = |name: &str| Refusal {
        what: format!("`{name}`, which the source does not define"),
        site: 0,
    };
    for (index, entry) in entries.iter().enumerate() {
        let Some(&Symbol::Function(at)) = linker.symbols.get(entry) else {
            return Err(absent(entry));
        };
        linker.need(at);
        let bound = module.functions[at].max_threads.unwrap_or(0).min(u32::MAX.into());
        exports += &format!("KS_ENTRY({index}, f{at}, {bound})\n");
    }
    // Rust may reach a variable that the kernel does not.
    for variable in module.variables.iter().filter(|it| it.space != "shared" && !it.is_extern) {
        if !LIBRARIES.iter().any(|library| variable.name.contains(library)) {
            linker.address_of_variable(variable);
        }
    }

    let (mut bodies, mut done, mut defined) = (String::new(), 0, 0);
    while done < linker.functions.len() || defined < linker.variables.len() {
        if let Some(&variable) = linker.variables.get(defined) {
            linker.define(variable, defined).ok_or_else(|| absent(variable.name))?;
            defined += 1;
            continue;
        }
        let at = linker.functions[done];
        let is_entry = entries.contains(&module.functions[at].name);
        let body = Writer {
            linker: &mut linker,
            function: &module.functions[at],
            locals: BTreeMap::new(),
            scope: 0,
            is_entry,
        };
        bodies += &body.write(at, is_profiled)?;
        done += 1;
    }

    let Linker { functions, variables, definitions, patches, result, .. } = linker;
    let prototypes: String =
        functions.iter().map(|at| format!("static void f{at}(Thread&, void* const*);\n")).collect();
    let holds = |space: &str| -> String {
        let inside = variables.iter().enumerate().filter(|(_, it)| it.space == space);
        inside.map(|(number, it)| format!(" || at - u64(v{number}) < {}", it.bytes)).collect()
    };
    let (shared, constant) = (holds("shared"), holds("const"));
    let source = format!(
        "namespace ks_cpu::ptx {{\n{prototypes}{definitions}\
         static bool is_static_shared(u64 at) {{ return false{shared}; }}\n\
         static bool is_constant(u64 at) {{ return false{constant}; }}\n\
         __attribute__((constructor)) static void store_addresses() {{\n{patches}}}\n{bodies}{exports}}}\n"
    );
    Ok(Translation { source, ..result })
}

#[derive(Clone, Copy)]
enum Symbol<'a> {
    Function(usize),
    Variable(&'a Variable<'a>),
}

/// Collects what the functions so far have named.
#[derive(Default)]
pub(super) struct Linker<'a> {
    symbols: HashMap<&'a str, Symbol<'a>>,
    functions: Vec<usize>,
    variables: Vec<&'a Variable<'a>>,
    definitions: String,
    patches: String,
    result: Translation,
}

impl<'a> Linker<'a> {
    fn need(&mut self, function: usize) {
        if !self.functions.contains(&function) {
            self.functions.push(function);
        }
    }

    pub fn address_of(&mut self, name: &str) -> Option<String> {
        match *self.symbols.get(name)? {
            Symbol::Function(at) => {
                self.need(at);
                Some(format!("u64(f{at})"))
            }
            Symbol::Variable(variable) => Some(self.address_of_variable(variable)),
        }
    }

    fn address_of_variable(&mut self, variable: &'a Variable<'a>) -> String {
        if variable.space == "shared" && variable.bytes == 0 {
            return "DYNAMIC_SHARED".into();
        }
        let known = self.variables.iter().position(|it| std::ptr::eq(*it, variable));
        let number = known.unwrap_or_else(|| {
            self.variables.push(variable);
            self.variables.len() - 1
        });
        if variable.space == "shared" {
            format!("u32(u64(v{number}) - t.window)")
        } else {
            format!("u64(v{number})")
        }
    }

    /// Under its own symbol, by which the checker names it and Rust finds it.
    fn define(&mut self, variable: &Variable<'a>, number: usize) -> Option<()> {
        let Variable { name, space, align, bytes, .. } = *variable;
        let symbol = name.replace(['$', '%'], "_");
        if space == "shared" {
            self.definitions += &format!("KS_SHARED(v{number}, \"{symbol}\", {bytes}, {align});\n");
            return Some(());
        }
        let (size, mut text) =
            (bits(variable.kind).filter(|_| !variable.is_extern)?.div_ceil(8), String::new());
        for (at, value) in variable.values.iter().take(bytes / size).enumerate() {
            let (shift, value) = match value {
                Operand::Masked(mask, value) => (mask.trailing_zeros() % 64, &**value),
                value => (0, value),
            };
            if let Operand::Name(target, _, offset) = value {
                let target = self.address_of(target)?;
                self.patches += &format!(
                    "patch(v{number} + {}, ({target} + {offset}ull) >> {shift}, {size});\n",
                    at * size
                );
                self.result.with_addresses.push(symbol.clone());
            }
            let value = literal(value, variable.kind).unwrap_or(0) >> shift;
            text.extend(value.to_le_bytes()[..size].iter().map(|byte| format!("\\{byte:o}")));
        }
        // The last byte stands apart, as a string needs room for its end.
        let (most, last) = text
            .rsplit_once('\\')
            .filter(|_| variable.values.len() * size >= bytes)
            .map_or((&*text, None), |it| (it.0, Some(it.1)));
        self.definitions += &format!(
            "KS_GLOBAL(v{number}, \"{symbol}\", {}, {align}) = \"{most}\";\n",
            bytes.max(1)
        );
        if let Some(last) = last.filter(|&last| last != "0") {
            self.patches += &format!("v{number}[{}] = '\\{last}';\n", bytes - 1);
        }
        Some(())
    }
}

/// The bits of a number in an instruction or a variable of the type `kind`.
fn literal(operand: &Operand, kind: &str) -> Option<u64> {
    Some(match (operand, bits(kind)) {
        (&Operand::Integer(value), _) => value,
        (&Operand::Single(value), _) if kind == "f64" => f64::from(f32::from_bits(value)).to_bits(),
        (&Operand::Single(value), _) => value.into(),
        (&Operand::Double(value), Some(64)) => value.to_bits(),
        (&Operand::Double(value), _) => (value as f32).to_bits().into(),
        _ => return None,
    })
}

/// Writes one function.
pub(super) struct Writer<'a, 'b> {
    pub linker: &'b mut Linker<'a>,
    pub function: &'a Function<'a>,
    /// The declaration of each register and array that is used.
    locals: BTreeMap<String, String>,
    /// That of the current instruction.
    scope: usize,
    is_entry: bool,
}

impl<'a> Writer<'a, '_> {
    fn write(mut self, number: usize, is_profiled: bool) -> Result<String, Refusal> {
        let (function, is_entry, mut code) = (self.function, self.is_entry, String::new());
        let leaders = flow::leaders(function);
        let joined =
            if is_profiled { flow::joined_accesses(function, &leaders) } else { HashMap::new() };
        let mut leader = 0;
        for (at, instruction) in function.body.iter().enumerate() {
            let Instruction { opcode, modifiers, site, .. } = instruction;
            let step = self.linker.result.steps.len();
            if let Some(order) = leaders.get(&at) {
                code += &format!("l{at}:\n");
                leader = step;
                if is_profiled {
                    // The lanes in a called function catch up with those that wait in its caller.
                    code += &format!(
                        "t.converge({}, {step});\n",
                        (usize::from(is_entry) << 30) + order
                    );
                }
            }
            self.scope = instruction.scope;
            let refuse = |what| Refusal { what, site: *site };
            let spelling = || [&[*opcode], &modifiers[..]].concat().join(".");
            let statement = self
                .instruction(instruction)
                .ok_or_else(|| refuse(self.lack(instruction, &spelling())))?;
            if is_profiled {
                let bytes = joined.get(&at).map_or(-1, |&bytes| bytes as i64);
                code += &format!("t.instruction = {step}, t.joined_bytes = {bytes}; ");
                // A fragment is moved in several requests.
                let count = if *opcode == "wmma" { 16 } else { 1 };
                self.linker.result.steps.extend([Step { site: *site, leader }].repeat(count));
            }
            code += &match &instruction.guard {
                Some(guard) => {
                    let guard = self
                        .read(guard, "pred")
                        .ok_or_else(|| refuse(format!("the guard of `{}`", spelling())))?;
                    format!("if ({guard}) {{ {statement} }}\n")
                }
                None => statement + "\n",
            };
        }
        let inlining = if is_entry { "KS_KERNEL " } else { "" };
        let locals: String = self.locals.into_values().collect();
        let end = function.body.len();
        Ok(format!(
            "{inlining}static void f{number}(Thread& t, void* const* passed) {{\n{locals}{code}l{end}:;\n}}\n"
        ))
    }

    /// Names what keeps an instruction from being translated.
    fn lack(&self, instruction: &Instruction<'a>, spelling: &str) -> String {
        let names = instruction.operands.iter().flatten().filter_map(|operand| match operand {
            Operand::Name(name, ..) if matches!(instruction.opcode, "call" | "mov") => Some(*name),
            _ => None,
        });
        let is_known = |name: &&'a str| {
            self.function.find(name, self.scope).is_some() || self.linker.symbols.contains_key(name)
        };
        match names.into_iter().find(|name| !is_known(name)) {
            Some(name) if name.starts_with('%') => format!("the register `{name}`"),
            Some(name) => format!("a call of `{name}`, which the source does not define"),
            None => format!("the instruction `{spelling}`"),
        }
    }

    /// An expression for an operand's bits.
    pub fn read(&mut self, operand: &Operand<'a>, kind: &str) -> Option<String> {
        match operand {
            Operand::Not(inner) => Some(format!("!{}", self.read(inner, kind)?)),
            &Operand::Name(name, part, offset) => {
                let value = match self.function.find(name, self.scope) {
                    Some(_) if part.is_empty() => self.local(name)?,
                    Some(_) => return None,
                    None if name == "%reserved_smem_offset_1" => {
                        self.linker.address_of_variable(&RESERVED)
                    }
                    None => {
                        self.linker.address_of(name).or_else(|| special_register(name, part))?
                    }
                };
                Some(if offset == 0 { value } else { format!("({value} + {offset}ull)") })
            }
            Operand::Address(parts) if parts.len() == 1 => self.read(&parts[0], "u64"),
            number => literal(number, kind).map(|bits| format!("{bits}ull")),
        }
    }

    /// A statement that gives a register a value, or drops the value.
    pub fn assign(&mut self, operand: &Operand<'a>, value: &str) -> Option<String> {
        let &Operand::Name(name, "", 0) = operand else { return None };
        if name == "_" {
            return Some(format!("{value};"));
        }
        let register = self.local(name).filter(|it| it.starts_with('r'))?;
        Some(format!("{register} = {value};"))
    }

    /// A register, or the address of the function's own variable.
    fn local(&mut self, name: &'a str) -> Option<String> {
        let (&(Meaning::Variable(at) | Meaning::Numbered(at)), number) =
            self.function.find(name, self.scope)?
        else {
            return None;
        };
        let variable = &self.function.variables[at];
        let (Variable { space, bytes, align, .. }, is_passed) =
            (variable, at < self.function.passed);
        let name = format!("{}{at}_{number}", space.get(..1)?);
        if !self.locals.contains_key(&name) {
            let declaration = match *space {
                "reg" if variable.kind == "pred" => format!("bool {name} = 0;\n"),
                "reg" if !is_passed && bits(variable.kind)? == 8 * bytes => {
                    format!("u{} {name} = 0;\n", 8 * bytes)
                }
                "param" if is_passed && self.is_entry => {
                    format!("KS_COPIED({name}, {at}, {bytes}, {align});\n")
                }
                "param" if is_passed => format!("KS_PASSED({name}, {at}, {bytes}, {align});\n"),
                "param" => format!("alignas({align}) char {name}[{bytes}];\n"),
                "local" => format!("Local<{bytes}, {align}> {name}(t);\n"),
                "reg" => return None,
                _ => return Some(self.linker.address_of_variable(variable)),
            };
            self.locals.insert(name.clone(), declaration);
        }
        Some(if *space == "reg" { name } else { format!("u64({name})") })
    }
}

pub(in crate::device::cpu) const SCRATCH_OF_TILES: &str = "scratch_of_tiles";
/// The shared memory that a card sets aside for tiles of more than a warp.
static RESERVED: Variable<'static> = Variable {
    name: SCRATCH_OF_TILES,
    space: "shared",
    kind: "b8",
    align: 16,
    bytes: 512,
    values: Vec::new(),
    is_extern: false,
};

fn special_register(name: &str, part: &str) -> Option<String> {
    Some(match (name, part) {
        ("%tid", "x" | "y" | "z") => format!("t.index.{part}"),
        ("%ntid", "x" | "y" | "z") => format!("t.block->size.{part}"),
        ("%ctaid", "x" | "y" | "z") => format!("t.block->index.{part}"),
        ("%nctaid", "x" | "y" | "z") => format!("t.block->grid.{part}"),
        _ => match name {
            "WARP_SZ" => "32",
            "%laneid" => "t.lane()",
            "%warpid" => "(t.rank / 32)",
            "%nwarpid" => "64",
            "%smid" => "0",
            "%nsmid" | "%gridid" => "1",
            "%lanemask_eq" => "(1u << t.lane())",
            "%lanemask_lt" => "((1u << t.lane()) - 1)",
            "%lanemask_le" => "((2u << t.lane()) - 1)",
            "%lanemask_gt" => "(~1u << t.lane())",
            "%lanemask_ge" => "(~0u << t.lane())",
            "%clock" | "%clock64" | "%globaltimer" | "%globaltimer_lo" => "t.block->nanoseconds()",
            "%clock_hi" | "%globaltimer_hi" => "(t.block->nanoseconds() >> 32)",
            "%dynamic_smem_size" => "t.block->dynamic_shared_bytes",
            // Cooperative groups find the grid's barrier here.
            "%envreg1" => "(t.grid_workspace() >> 32)",
            "%envreg2" => "t.grid_workspace()",
            _ => return None,
        }
        .into(),
    })
}
