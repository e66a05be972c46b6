//! Chooses the way by which a program gets into the CPU.
//!
//! The shim comes first. It needs no NVRTC, and sees locals before an optimiser has removed them.

use super::from_cuda::{self, Reading, Recipe};
use super::from_ptx::{self, Lines, Reporting};
use super::host::Library;
use crate::compile::Program;
use crate::device::{Route, select};
use crate::error::{ErrorKind, Result, bail, make_error};

const BARE: &str =
    "its locals and launch bounds are not checked, as it does not compile with those checks";
const OPTIMISED: &str = "it runs through PTX, where unwritten locals, and indices that stay within their \
    allocation but not their row or their local array, are not seen";
const OLD_BRANCHES: &str = "it takes the branches for a `__CUDA_ARCH__` that is undefined, as a modern card's cannot be run";

/// A loaded program.
pub(super) struct Code {
    pub library: Library,
    pub origin: Origin,
    /// What is not checked in it, and why.
    pub lost_checks: Vec<&'static str>,
}

/// What tells the source of a library's instructions.
pub(super) enum Origin {
    Shim(Recipe),
    Ptx(Lines),
}

impl Code {
    pub fn route(&self) -> Route {
        if matches!(self.origin, Origin::Shim(_)) { Route::Shim } else { Route::Ptx }
    }
}

/// The route that the program or the environment asks for.
pub(super) fn forced(program: &Program) -> Result<Option<Route>> {
    Ok(
        match program
            .cpu_route
            .clone()
            .or_else(|| select::setting("KERNELSMITH_CPU_ROUTE"))
            .as_deref()
        {
            None | Some("auto") => None,
            Some("shim") => Some(Route::Shim),
            Some("ptx") => Some(Route::Ptx),
            Some(other) => bail!(
                Argument,
                "{}: `{other}` is not a route into the CPU; use shim, ptx or auto",
                program.name
            ),
        },
    )
}

pub(super) fn load(program: &Program, reporting: Reporting) -> Result<Code> {
    let (forced, is_checked) = (forced(program)?, reporting != Reporting::Nothing);
    if forced == Some(Route::Ptx) || reporting == Reporting::Traffic {
        return through_ptx(program, reporting);
    }
    let through_shim = |reading| -> Result<Code> {
        let recipe = Recipe { is_checked, reading };
        let (library, is_bare) = from_cuda::load(program, recipe)?;
        let lost = [(is_bare, BARE), (reading != Reading::Modern, OLD_BRANCHES)];
        let lost_checks = lost.into_iter().filter(|it| it.0).map(|it| it.1).collect();
        Ok(Code { library, origin: Origin::Shim(recipe), lost_checks })
    };
    let first = match through_shim(Reading::Modern) {
        Err(error) if error.kind() == ErrorKind::Compile => error,
        outcome => return outcome,
    };
    let error = match forced.is_none().then(|| through_ptx(program, reporting)) {
        Some(Ok(code)) => return Ok(code),
        Some(Err(error)) if error.kind() == ErrorKind::Unavailable => {
            make_error!(
                Compile,
                "{first}\n\nnote: what nvcc compiles can also run through NVRTC, but: {error}"
            )
        }
        Some(Err(error)) => error,
        None => first,
    };
    let older = [[Reading::Modern, Reading::WhereNeeded], [Reading::WhereNeeded, Reading::Host]];
    let mut older = older.into_iter().filter(|&pair| from_cuda::differ(program, pair));
    older.find_map(|[_, reading]| through_shim(reading).ok()).ok_or(error)
}

fn through_ptx(program: &Program, reporting: Reporting) -> Result<Code> {
    let defined: &[&str] = match reporting {
        Reporting::Nothing => &["KERNELSMITH_CPU"],
        Reporting::Accesses => &["KERNELSMITH_CPU", "KERNELSMITH_CHECKED"],
        Reporting::Traffic => &[],
    };
    let mut outcomes =
        from_cuda::for_nvrtc(program, defined).into_iter().map(|it| from_ptx::load(&it, reporting));
    let first = outcomes.next().unwrap_or_else(|| unreachable!("there is always one reading"));
    let (library, lines) = first.or_else(|error| outcomes.find_map(Result::ok).ok_or(error))?;
    let loses = reporting != Reporting::Nothing || program.checks_indices;
    Ok(Code {
        library,
        origin: Origin::Ptx(lines),
        lost_checks: Vec::from_iter(loses.then_some(OPTIMISED)),
    })
}
