//! Checks a parsed kernel against the rules of its macro.

mod attributes;
mod bindings;
mod code;
mod signature;
mod tuning;

use syn::{Error, Result};

use crate::kernel::{Code, Macro, Signature};
use crate::syntax::Function;

/// Returns the signature, mended where it is faulty, and the code or every mistake.
pub fn kernel(called: Macro, function: &Function) -> (Signature, Result<Code>) {
    let mut mistakes = Mistakes::default();
    let signature = signature::check(called, function, &mut mistakes);
    let code = code::check(called, function)
        .and_then(|code| Ok(Code { tuning: tuning::check(function, &signature)?, ..code }));
    let code = match (code, mistakes.0) {
        (code, None) => code,
        (Ok(_), Some(mistakes)) => Err(mistakes),
        (Err(last), Some(mut mistakes)) => {
            mistakes.combine(last);
            Err(mistakes)
        }
    };
    (signature, code)
}

/// The mistakes found so far.
#[derive(Default)]
struct Mistakes(Option<Error>);

impl Mistakes {
    fn add(&mut self, mistake: Error) {
        match &mut self.0 {
            Some(earlier) => earlier.combine(mistake),
            None => self.0 = Some(mistake),
        }
    }

    /// Records a failed check, and passes on the value of one that held.
    fn keep<T>(&mut self, checked: Result<T>) -> Option<T> {
        checked.map_err(|mistake| self.add(mistake)).ok()
    }
}
