//! What a profile must know of a function beyond its instructions: where a warp's lanes come together
//! again, and which accesses the assembler joins.

use std::collections::{BTreeMap, HashMap, HashSet};

use super::syntax::{Function, Instruction, Operand, bits};

/// The positions at which runs with no branch begin. Each has its place in an order in which a run
/// follows all that lead to it, but for loops. Lanes wait for those that are earlier in it.
pub(super) fn leaders(function: &Function) -> HashMap<usize, usize> {
    let body = &function.body;
    let ends_a_run =
        |it: &Instruction| matches!(it.opcode, "bra" | "brx" | "ret" | "exit" | "call");
    let mut starts = vec![0];
    for (at, instruction) in body.iter().enumerate().filter(|(_, it)| ends_a_run(it)) {
        starts.extend(function.targets(instruction).into_iter().flatten().chain([at + 1]));
    }
    starts.sort_unstable();
    starts.dedup();
    let successors = |start: usize| {
        let next = starts.get(starts.partition_point(|&other| other <= start));
        let end = next.map_or(body.len(), |&end| end.min(body.len()));
        let Some(last) = body[start..end].last() else { return Vec::new() };
        let goes_on = last.guard.is_some() || last.opcode == "call" || !ends_a_run(last);
        let mut all: Vec<_> =
            function.targets(last).into_iter().flatten().chain(goes_on.then_some(end)).collect();
        // The latest is visited first, which puts a loop's exit after its body.
        all.sort_unstable();
        all
    };
    let (mut order, mut seen, mut path) =
        (HashMap::new(), HashSet::from([0]), vec![(0, successors(0))]);
    while let Some((start, pending)) = path.last_mut() {
        match pending.pop() {
            Some(next) => path.extend(seen.insert(next).then(|| (next, successors(next)))),
            None => {
                order.insert(*start, starts.len() - order.len());
                path.pop();
            }
        }
    }
    starts.iter().map(|&start| (start, order.get(&start).copied().unwrap_or(0))).collect()
}

/// The bytes that each joined access of shared memory moves: all for the lowest, and none for the rest.
///
/// The assembler joins neighbours in one run, if it can tell that they are aligned.
pub(super) fn joined_accesses(
    function: &Function,
    leaders: &HashMap<usize, usize>,
) -> HashMap<usize, usize> {
    let alignments = alignments(function);
    let (mut joined, mut open) =
        (HashMap::new(), HashMap::<(&str, &str, usize), BTreeMap<u64, usize>>::new());
    for at in 0..=function.body.len() {
        let instruction = function.body.get(at);
        let access = instruction.and_then(shared_access);
        let written = instruction.and_then(result).filter(|_| access.is_none_or(|it| it.0 == "ld"));
        let is_boundary = leaders.contains_key(&at)
            || instruction.is_none_or(|it| {
                matches!(it.opcode, "bar" | "barrier" | "membar" | "fence" | "atom" | "red")
            });
        let ended = open.extract_if(|&(opcode, base, _), _| {
            is_boundary || Some(base) == written || access.is_some_and(|it| it.0 != opcode)
        });
        for ((_, base, size), mut offsets) in ended {
            let alignment = 1 << alignments.get(base).copied().unwrap_or(ALIGNED);
            while let Some((offset, lowest)) = offsets.pop_first() {
                let others = |bytes: usize| {
                    (size..bytes).step_by(size).map(move |next| offset.wrapping_add(next as u64))
                };
                let fits = |&bytes: &usize| {
                    bytes > size
                        && bytes <= alignment
                        && offset % bytes as u64 == 0
                        && others(bytes).all(|it| offsets.contains_key(&it))
                };
                if let Some(bytes) = [16, 8].into_iter().find(fits) {
                    joined.extend(
                        others(bytes)
                            .filter_map(|it| offsets.remove(&it))
                            .map(|at| (at, 0))
                            .chain([(lowest, bytes)]),
                    );
                }
            }
        }
        if let Some((opcode, base, size, offset)) = access {
            open.entry((opcode, base, size)).or_default().entry(offset).or_insert(at);
        }
    }
    joined
}

/// The exponent of the largest alignment that matters.
const ALIGNED: u32 = 4;

/// The opcode, the base, the size and the offset of an access that can be joined.
fn shared_access<'a>(it: &Instruction<'a>) -> Option<(&'a str, &'a str, usize, u64)> {
    let operands = it
        .operands
        .as_ref()
        .filter(|_| it.has("shared") && it.guard.is_none() && !it.has("volatile"))?;
    let Operand::Address(place) =
        operands.get(["st", "ld"].iter().position(|&opcode| opcode == it.opcode)?)?
    else {
        return None;
    };
    let &[Operand::Name(base, _, offset)] = &place[..] else { return None };
    Some((it.opcode, base, bits(it.types().first()?)?.div_ceil(8) * it.width(), offset))
}

fn result<'a>(instruction: &Instruction<'a>) -> Option<&'a str> {
    if let &Operand::Name(name, ..) = instruction.operands.as_ref()?.first()? {
        Some(name)
    } else {
        None
    }
}

/// How many low bits of each register are sure to be 0. A variable counts as aligned.
fn alignments<'a>(function: &Function<'a>) -> HashMap<&'a str, u32> {
    let mut known = HashMap::new();
    loop {
        let mut has_changed = false;
        for it in &function.body {
            let operands = it.operands.as_deref().unwrap_or_default();
            let zeros = |at: usize| match operands.get(at) {
                Some(&Operand::Integer(value)) => value.trailing_zeros().min(ALIGNED),
                Some(&Operand::Name(name, _, offset)) => match function.find(name, it.scope) {
                    None if name.starts_with('%') => 0,
                    _ => known.get(name).copied().unwrap_or(ALIGNED).min(offset.trailing_zeros()),
                },
                _ => 0,
            };
            let found = match (it.opcode, operands.get(2)) {
                ("mov" | "cvt" | "cvta" | "neg", _) => zeros(1),
                ("add" | "sub" | "or" | "xor" | "selp" | "min" | "max", _) => {
                    zeros(1).min(zeros(2))
                }
                ("and", _) => zeros(1).max(zeros(2)),
                ("shl", Some(&Operand::Integer(shift))) => zeros(1) + shift.min(64) as u32,
                ("mul", _) if !it.has("hi") => zeros(1) + zeros(2),
                ("mad", _) if !it.has("hi") => (zeros(1) + zeros(2)).min(zeros(3)),
                _ => 0,
            };
            let results = match operands.first() {
                Some(Operand::List(all)) => &all[..],
                _ => &operands[..operands.len().min(1)],
            };
            for result in results {
                if let &Operand::Name(name, ..) = result
                    && found < *known.entry(name).or_insert(ALIGNED)
                {
                    has_changed |= known.insert(name, found).is_some();
                }
            }
        }
        if !has_changed {
            return known;
        }
    }
}
