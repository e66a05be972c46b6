//! Follows a module's `.loc`s, to give each instruction its line and those of the calls around it.
//!
//! A `.loc` names its caller only by its place. If a function is inlined twice, the caller is as a
//! rule the last one that was named. But an address of the second call may be worked out during the
//! first, and nothing then tells that the first goes on.

use std::collections::{HashMap, HashSet};

/// A file's number, a line and a column.
type Place = [u64; 3];
/// A file's number and a line.
type Line = (u64, usize);

/// The optimiser moves none of these ahead of an earlier call.
const EFFECTS: [&str; 9] = ["st", "atom", "red", "bar", "barrier", "shfl", "redux", "cp", "call"];
const DEEPEST: usize = 64;
const LINES_AHEAD: usize = 1000;

pub(super) struct Sites {
    /// The lines of each site, innermost first. Site 0 has none.
    pub chains: Vec<Vec<Line>>,
    current: usize,
    numbers: HashMap<Vec<Line>, usize>,
    /// The sites that each place has been, the latest last.
    named: HashMap<Place, Vec<usize>>,
    /// The outermost lines that have had an effect.
    begun: HashSet<Line>,
}

impl Sites {
    pub fn new() -> Self {
        let (numbers, named, begun) = Default::default();
        Self { chains: vec![Vec::new()], current: 0, numbers, named, begun }
    }

    pub fn begin_function(&mut self) {
        self.current = 0;
        self.named.clear();
        self.begun.clear();
    }

    pub fn of_instruction(&mut self, opcode: &str) -> usize {
        if EFFECTS.contains(&opcode) {
            self.begun.extend(self.chains[self.current].last());
        }
        self.current
    }

    /// `ahead` is the text that follows the `.loc`.
    pub fn move_to(&mut self, own: Place, caller: Option<Place>, ahead: &str) {
        let mut chain = vec![(own[0], own[1] as usize)];
        if let Some(caller) = caller {
            match self.site_of(caller, ahead) {
                Some(site) => chain.extend(self.chains[site].iter().take(DEEPEST)),
                None => chain.push((caller[0], caller[1] as usize)),
            }
        }
        // Line 0 is code that the optimiser has merged from several.
        if own[1] == 0 && caller.is_none() {
            return;
        }
        self.current = *self.numbers.entry(chain).or_insert_with_key(|chain| {
            self.chains.push(chain.clone());
            self.chains.len() - 1
        });
        let named = self.named.entry(own).or_default();
        named.retain(|&site| site != self.current);
        named.push(self.current);
    }

    /// The latest, unless its call has had no effect yet and the kernel's own code goes on before it.
    fn site_of(&self, caller: Place, ahead: &str) -> Option<usize> {
        let (&latest, earlier) = self.named.get(&caller)?.split_last()?;
        let outermost = |site: usize| self.chains[site].last().copied().unwrap_or_default();
        if earlier.is_empty() || latest == self.current || self.begun.contains(&outermost(latest)) {
            return Some(latest);
        }
        let next = next_outermost(ahead)
            .filter(|next| next.0 == outermost(latest).0 && *next < outermost(latest));
        let goes_on = |&site: &usize| Some(outermost(site)) <= next;
        Some(earlier.iter().copied().rfind(goes_on).unwrap_or(latest))
    }
}

fn next_outermost(ahead: &str) -> Option<Line> {
    ahead.lines().take(LINES_AHEAD).find_map(|line| {
        match line.split_whitespace().collect::<Vec<_>>()[..] {
            [".loc", file, line, _] if line != "0" => file.parse().ok().zip(line.parse().ok()),
            _ => None,
        }
    })
}
