//! The statement of C++ for each instruction of PTX. Whatever is not listed here is refused.

use super::syntax::{Instruction, Operand, bits};
use super::translate::Writer;

const ROUNDED: &str = "rn rz rm rp ftz sat relu";
const COMPARED: &str =
    "eq ne lt le gt ge lo ls hi hs equ neu ltu leu gtu geu num nan and or xor ftz";
const SPACED: &str = "global shared const local param";
const ORDERED: &str = "volatile relaxed acquire release acq_rel sc cta gpu sys gl";

/// The instructions that give one value: their opcodes, how many operands they read, and their
/// modifiers beside types.
const VALUES: [(&str, [usize; 2], &[&str]); 22] = [
    ("add sub addc subc", [2, 2], &[ROUNDED, "cc"]),
    ("mul mul24", [2, 2], &[ROUNDED, "lo hi wide"]),
    ("mad madc mad24 fma sad", [3, 3], &[ROUNDED, "lo hi wide cc"]),
    ("div rem", [2, 2], &[ROUNDED, "approx full"]),
    ("rcp sqrt rsqrt sin cos lg2 ex2 tanh", [1, 1], &[ROUNDED, "approx"]),
    ("min max", [2, 2], &["ftz NaN xorsign abs"]),
    ("abs neg not cnot popc clz brev bfind", [1, 1], &["ftz shiftamt"]),
    ("and or xor shl shr copysign szext bmsk", [2, 2], &["clamp wrap"]),
    ("bfe fns shf selp slct dp4a dp2a", [3, 3], &["l r clamp wrap lo hi ftz"]),
    ("prmt", [3, 3], &["f4e b4e rc8 ecl ecr rc16"]),
    ("bfi lop3", [4, 4], &[]),
    ("testp", [1, 1], &["finite infinite number notanumber normal subnormal"]),
    ("set", [2, 3], &[COMPARED]),
    ("cvt", [1, 3], &[ROUNDED, "rna rni rzi rmi rpi satfinite pack"]),
    ("cvta isspacep", [1, 1], &[SPACED, "to"]),
    ("vadd vsub vabsdiff vmin vmax vshl vshr", [2, 3], &["sat add min max clamp wrap"]),
    ("vadd2 vsub2 vavrg2 vabsdiff2 vmin2 vmax2 vset2", [3, 3], &["sat add eq ne lt le gt ge"]),
    ("vadd4 vsub4 vavrg4 vabsdiff4 vmin4 vmax4 vset4", [3, 3], &["sat add eq ne lt le gt ge"]),
    ("vote", [2, 2], &["all any uni ballot"]),
    ("redux", [2, 2], &["add min max and or xor"]),
    ("activemask", [0, 0], &[]),
    ("movmatrix", [1, 1], &["m8n8 trans"]),
];

/// Modifiers that change nothing here. Most are advice to the caches.
fn is_idle(opcode: &str, modifier: &str) -> bool {
    matches!(modifier, "sync" | "aligned" | "weak" | "nc" | "ca" | "cs" | "lu" | "wb" | "noftz")
        || modifier.starts_with("L1::")
        || modifier.starts_with("L2::")
        || modifier == "cg" && opcode == "cp"
}

/// The instruction's modifiers as a type of C++, if each is a type or among `allowed`.
fn form(instruction: &Instruction, allowed: &[&str]) -> Option<String> {
    let mut names = Vec::new();
    for &modifier in instruction.modifiers.iter().filter(|it| !is_idle(instruction.opcode, it)) {
        let modifier = ["::cta", "::func", "::entry"]
            .iter()
            .fold(modifier, |it, end| it.trim_end_matches(end));
        let is_allowed = allowed.iter().flat_map(|list| list.split(' ')).any(|it| it == modifier);
        names.push((is_allowed || bits(modifier).is_some()).then(|| format!("_{modifier}"))?);
    }
    Some(format!("Form<{}>", names.join(", ")))
}

/// The items of a vector, or else the one operand.
fn items<'a, 'b>(operand: &'b Operand<'a>) -> &'b [Operand<'a>] {
    if let Operand::List(items) = operand { items } else { std::slice::from_ref(operand) }
}

/// The two sides of `a|b`, or else the one operand.
fn sides<'a, 'b>(operand: &'b Operand<'a>) -> (&'b Operand<'a>, Option<&'b Operand<'a>>) {
    if let Operand::Both(first, second) = operand { (first, Some(second)) } else { (operand, None) }
}

impl<'a> Writer<'a, '_> {
    pub fn instruction(&mut self, it: &Instruction<'a>) -> Option<String> {
        let (opcode, operands, types) = (it.opcode, it.operands.as_deref()?, it.types());
        let kind = *if opcode == "slct" { types.first() } else { types.last() }.unwrap_or(&"b32");
        let at = format!("t.site = {}; ", it.site + 1);
        let listed = VALUES.iter().find(|(opcodes, ..)| opcodes.split(' ').any(|it| it == opcode));
        if let Some((_, [least, most], allowed)) = listed {
            let (result, sources) =
                operands.split_first().filter(|it| (*least..=*most).contains(&it.1.len()))?;
            let call =
                format!("op_{opcode}<{}>(t{})", form(it, allowed)?, self.arguments(sources, kind)?);
            let may_fail =
                matches!(opcode, "div" | "rem" | "vote" | "redux" | "activemask" | "movmatrix");
            return Some(if may_fail { at } else { String::new() } + &self.assign(result, &call)?);
        }
        Some(match (opcode, operands) {
            ("mov", [Operand::List(parts), whole]) => {
                let (width, whole) = (bits(kind)? / parts.len().max(1), self.read(whole, kind)?);
                format!(
                    "{{ u64 v = {whole}; {} }}",
                    self.spread(parts, |at| format!("v >> {}", at * width))?
                )
            }
            ("mov", [whole, Operand::List(parts)]) => {
                let width = Some(bits(kind)? / parts.len().max(1)).filter(|&it| it >= 8)?;
                let part = |(at, part)| {
                    Some(format!("u64(u{width}({})) << {}", self.read(part, "b32")?, at * width))
                };
                let value =
                    parts.iter().enumerate().map(part).collect::<Option<Vec<_>>>()?.join(" | ");
                self.assign(whole, &value)?
            }
            ("mov", [to, from]) if types.len() == it.modifiers.len() => {
                let value = self.read(from, kind)?;
                self.assign(to, &value)?
            }
            ("setp", [results, sources @ ..]) if (2..=3).contains(&sources.len()) => self
                .two_results(
                    results,
                    &format!("op_setp<{}>", form(it, &[COMPARED])?),
                    sources,
                    kind,
                )?,
            ("shfl", [results, sources @ ..]) if sources.len() == 4 => {
                at + &self.two_results(
                    results,
                    &format!("op_shfl<{}>", form(it, &["up down bfly idx"])?),
                    sources,
                    kind,
                )?
            }
            ("match", [results, sources @ ..]) if sources.len() == 2 => {
                at + &self.two_results(
                    results,
                    &format!("op_match<{}>", form(it, &["any all"])?),
                    sources,
                    kind,
                )?
            }
            ("bra", [_]) => format!("goto l{};", self.function.targets(it)?[0]),
            ("brx", [index, _]) => {
                let targets = self.function.targets(it)?.into_iter().enumerate();
                let cases: String = targets
                    .map(|(case, target)| format!("case {case}: goto l{target}; "))
                    .collect();
                format!("switch ({}) {{ {cases}}}", self.read(index, "u32")?)
            }
            ("ret", []) => "return;".into(),
            ("exit", []) => "t.has_ended = true; return;".into(),
            ("trap" | "brkpt", []) => at + "t.trap();",
            ("call", _) => at + &self.call(operands)?,
            ("nanosleep", [_]) => at + "t.yield();",
            // Earlier launches have ended, and there are no caches to advise.
            (
                "griddepcontrol" | "prefetch" | "prefetchu" | "applypriority" | "discard"
                | "pmevent",
                _,
            ) => ";".into(),
            ("createpolicy", [policy, ..]) => self.assign(policy, "0")?,
            ("bar" | "barrier", _) => self.barrier(it, operands)?,
            ("mma" | "wmma" | "ldmatrix" | "stmatrix", _) => at + &self.matrix(it, operands)?,
            _ => at + &self.memory(it, operands, kind)?,
        })
    }

    /// Each source after a comma.
    fn arguments(&mut self, sources: &[Operand<'a>], kind: &str) -> Option<String> {
        sources.iter().map(|source| Some(format!(", {}", self.read(source, kind)?))).collect()
    }

    /// The sources in braces.
    fn list(&mut self, sources: &Operand<'a>, kind: &str) -> Option<String> {
        Some(format!("{{{}}}", self.arguments(items(sources), kind)?.trim_start_matches(", ")))
    }

    /// Gives each of `results` the value for its position.
    fn spread(
        &mut self,
        results: &[Operand<'a>],
        value: impl Fn(usize) -> String,
    ) -> Option<String> {
        results.iter().enumerate().map(|(at, result)| self.assign(result, &value(at))).collect()
    }

    fn two_results(
        &mut self,
        results: &Operand<'a>,
        function: &str,
        sources: &[Operand<'a>],
        kind: &str,
    ) -> Option<String> {
        let ((first, second), arguments) = (sides(results), self.arguments(sources, kind)?);
        let second =
            second.map_or(Some(String::new()), |second| self.assign(second, "v.second"))?;
        Some(format!(
            "{{ Two v = {function}(t{arguments}); {} {second} }}",
            self.assign(first, "v.first")?
        ))
    }

    fn call(&mut self, operands: &[Operand<'a>]) -> Option<String> {
        let target = operands.iter().find(|operand| matches!(operand, Operand::Name(..)))?;
        let function = match (self.read(target, "u64"), target) {
            (Some(address), _) => format!("reinterpret_cast<Function>({address})"),
            (None, Operand::Name(name @ ("vprintf" | "malloc" | "free" | "__assertfail"), ..)) => {
                format!("call_{}", name.trim_matches('_'))
            }
            _ => return None,
        };
        let lists = operands.iter().filter(|operand| matches!(operand, Operand::List(_)));
        let passed = lists.flat_map(items).map(|it| {
            Some(format!("(void*){}, ", self.read(it, "u64").filter(|it| it.starts_with("u64(p"))?))
        });
        let passed: String = passed.collect::<Option<_>>()?;
        Some(format!(
            "{{ void* v[] = {{{passed}nullptr}}; {function}(t, v); if (t.has_ended) return; }}"
        ))
    }

    fn barrier(&mut self, it: &Instruction<'a>, operands: &[Operand<'a>]) -> Option<String> {
        let form = form(it, &["cta warp arrive red popc and or"])?;
        // Threads may wait at different places unless the barrier is aligned.
        let is_aligned = it.opcode == "bar" || it.has("aligned");
        let at = format!("t.site = {}; ", if is_aligned { it.site + 1 } else { 1 });
        Some(match operands {
            [mask] if it.has("warp") => format!("{at}t.meet({});", self.read(mask, "b32")?),
            [result, place @ .., predicate] if it.has("red") && (1..=2).contains(&place.len()) => {
                let call = format!(
                    "op_bar<{form}>(t, {}{})",
                    self.read(predicate, "pred")?,
                    self.arguments(place, "u32")?
                );
                at + &self.assign(result, &call)?
            }
            [_] | [_, _] => {
                format!("{at}op_bar<{form}>(t, false{});", self.arguments(operands, "u32")?)
            }
            _ => return None,
        })
    }

    fn memory(
        &mut self,
        it: &Instruction<'a>,
        mut operands: &[Operand<'a>],
        kind: &str,
    ) -> Option<String> {
        if it.has("L2::cache_hint") {
            operands = operands.split_last()?.1;
        }
        let accessed =
            || form(it, &[SPACED, ORDERED, "v2 v4 cg cv wt"]).filter(|_| it.types().len() == 1);
        let atomic = || form(it, &[SPACED, ORDERED, "add min max inc dec and or xor exch cas"]);
        Some(match (it.opcode, operands) {
            ("ld" | "ldu", [results, from]) if items(results).len() == it.width() => {
                let (form, from) = (accessed()?, self.read(from, "u64")?);
                let results = self.spread(items(results), |at| format!("item<{form}>(v, {at})"))?;
                format!("{{ auto v = op_ld<{form}>(t, {from}); {results} }}")
            }
            ("st", [to, values]) if items(values).len() == it.width() => {
                format!(
                    "op_st<{}>(t, {}{});",
                    accessed()?,
                    self.read(to, "u64")?,
                    self.arguments(items(values), kind)?
                )
            }
            ("atom", [result, sources @ ..]) if sources.len() == 2 + usize::from(it.has("cas")) => {
                let call = format!("op_atom<{}>(t{})", atomic()?, self.arguments(sources, kind)?);
                self.assign(result, &call)?
            }
            ("red", [_, _]) => {
                format!("op_atom<{}>(t{});", atomic()?, self.arguments(operands, kind)?)
            }
            ("membar" | "fence", []) => format!("op_fence<{}>(t);", form(it, &[ORDERED])?),
            ("cp", _) => self.copy(it, operands)?,
            ("mbarrier", _) => {
                let form = form(
                    it,
                    &[
                        SPACED,
                        ORDERED,
                        "init inval arrive arrive_drop noComplete test_wait try_wait parity pending_count",
                    ],
                )?;
                let (result, sources) =
                    operands.split_at_checked(usize::from(!it.has("init") && !it.has("inval")))?;
                let call = format!(
                    "op_mbarrier<{form}>(t{})",
                    self.arguments(sources.get(..2).or(sources.get(..1))?, "u64")?
                );
                result
                    .first()
                    .map_or(Some(format!("{call};")), |result| self.assign(result, &call))?
            }
            ("tex", [results, Operand::Address(place)]) if place.len() == 2 && it.width() == 4 => {
                let (form, texture) = (form(it, &["1d 2d 3d v4"])?, self.read(&place[0], "u64")?);
                let coordinates =
                    self.arguments(items(&place[1]).get(..items(&place[1]).len().min(3))?, kind)?;
                let results = self.spread(items(results), |at| format!("v.channels[{at}]"))?;
                format!("{{ auto v = op_tex<{form}>(t, {texture}{coordinates}); {results} }}")
            }
            _ => return None,
        })
    }

    fn copy(&mut self, it: &Instruction<'a>, operands: &[Operand<'a>]) -> Option<String> {
        let form =
            form(it, &[SPACED, "async commit_group wait_group wait_all mbarrier arrive noinc"])?;
        Some(match operands {
            [] if it.has("commit_group") => "commit_copies(t);".into(),
            [] if it.has("wait_all") => "await_copies(t, ALL_COPIES);".into(),
            [Operand::Integer(groups)] if it.has("wait_group") => {
                format!("await_copies(t, {groups});")
            }
            [barrier] if it.has("mbarrier") => {
                format!("arrive_after_copies<{form}>(t, {});", self.read(barrier, "u64")?)
            }
            [to, from, Operand::Integer(bytes @ (4 | 8 | 16)), rest @ ..] if rest.len() < 2 => {
                let (to, from) = (self.read(to, "u64")?, self.read(from, "u64")?);
                let present = rest
                    .first()
                    .map_or(Some(bytes.to_string()), |present| self.read(present, "u32"))?;
                let bypasses = it.has("cg");
                format!(
                    "copy_async(t, {to}, {from}, {bytes}, bytes_to_copy({present}, {bytes}), {bypasses});"
                )
            }
            _ => return None,
        })
    }

    fn matrix(&mut self, it: &Instruction<'a>, operands: &[Operand<'a>]) -> Option<String> {
        let shape = it.modifiers.iter().find(|it| {
            it.starts_with('m') && it.contains('n') && it.ends_with(|it: char| it.is_ascii_digit())
        })?;
        let sizes = shape
            .split(['m', 'n', 'k'])
            .skip(1)
            .map(|size| size.parse::<u16>().ok().filter(|it| (4..=256).contains(it)));
        let (sizes, types) = (sizes.collect::<Option<Vec<_>>>()?, it.types());
        form(
            it,
            &[
                SPACED,
                shape,
                "load store mma a b c d row col x1 x2 x4 trans satfinite rn xor and popc",
            ],
        )?;
        let space = if it.modifiers.iter().any(|it| it.starts_with("shared")) {
            "Form<_shared>"
        } else {
            "Form<>"
        };
        let fits = |operand: &Operand| items(operand).len() <= 8;
        let fragment = |of: &str| format!("v.{of}");
        Some(match (it.opcode, &sizes[..], operands) {
            ("ldmatrix", [8, 8], [results, from])
                if types == ["b16"] && items(results).len() <= 4 =>
            {
                let (from, count) = (self.read(from, "u64")?, items(results).len());
                let results =
                    self.spread(items(results), |at| fragment(&format!("words[{at}]")))?;
                format!(
                    "{{ auto v = load_matrices(t, t.find<{space}>({from}), {count}, {}); {results} }}",
                    it.has("trans")
                )
            }
            ("stmatrix", [8, 8], [to, values]) if types == ["b16"] && items(values).len() <= 4 => {
                let (to, count) = (self.read(to, "u64")?, items(values).len());
                format!(
                    "store_matrices(t, t.find<{space}>({to}), {{{}}}, {count}, {});",
                    self.list(values, "b32")?,
                    it.has("trans")
                )
            }
            ("wmma", &[m, n, k], [first, second, stride @ ..])
                if !it.has("mma") && stride.len() < 2 && types.len() == 1 =>
            {
                let (values, place) =
                    if it.has("load") { (first, second) } else { (second, first) };
                let (rows, columns) = if it.has("a") {
                    (m, k)
                } else if it.has("b") {
                    (n, k)
                } else {
                    (m, n)
                };
                let is_turned = it.has("col") != it.has("b");
                let stride = stride
                    .first()
                    .map_or(Some(if is_turned { rows } else { columns }.to_string()), |it| {
                        self.read(it, "u32")
                    })?;
                let layout =
                    format!("{{{rows}, {columns}, _{}, {}}}", types[0], it.has("c") || it.has("d"));
                let place = format!(
                    "{{t.find<{space}>({}), unsigned({stride}), {is_turned}}}",
                    self.read(place, "u64")?
                );
                match it.has("load") {
                    _ if !fits(values) => return None,
                    true => {
                        let results =
                            self.spread(items(values), |at| fragment(&format!("registers[{at}]")))?;
                        format!("{{ auto v = load_fragment(t, {layout}, {place}); {results} }}")
                    }
                    false => format!(
                        "store_fragment(t, {layout}, {place}, {{{}}});",
                        self.list(values, types[0])?
                    ),
                }
            }
            ("mma" | "wmma", &[m, n, k], [results, a, b, c])
                if operands.iter().all(fits) && m.max(n) <= 32 =>
            {
                let types = if let [d, c] = types[..] { vec![d, "f16", "f16", c] } else { types };
                // Volta's shape makes four products at once.
                let [d, a_type, b_type, c_type] = types[..] else { return None };
                if k == 4 && a_type == "f16" {
                    return None;
                }
                let (a, b, c) =
                    (self.list(a, a_type)?, self.list(b, b_type)?, self.list(c, c_type)?);
                let rule = ["satfinite", "xor", "and"]
                    .into_iter()
                    .find(|rule| it.has(rule))
                    .unwrap_or("none");
                let results =
                    self.spread(items(results), |at| fragment(&format!("c.registers[{at}]")))?;
                format!(
                    "{{ Product v = {{{m}, {n}, {k}, _{d}, _{a_type}, _{b_type}, _{c_type}, _{rule}, {{{a}}}, {{{b}}}, {{{c}}}}}; \
                     multiply(t, v); {results} }}"
                )
            }
            _ => return None,
        })
    }
}
