//! Checks, on a sample of a call's own elements, what every plan assumes of a reduction: that the
//! order does not matter, and that the identity changes nothing.

use super::Reduction;
use super::launch::launch;
use super::plan::ReducePlan;
use super::results::Destination;
use crate::compile::Snippet;
use crate::device::Buffer;
use crate::element::ElementType;
use crate::error::{Result, bail};
use crate::kernel::call::Call;
use crate::kernel::call::parts::{Part, parts, show};
use crate::kernel::walk::Space;

/// Two of a probe's values that must agree, numbered as `probes.cuh` writes them.
struct Law {
    sides: [(usize, &'static str); 2],
    /// Whether a breach is the fault of `identity` and not of `reduce`.
    of_identity: bool,
    /// Whether infinity or NaN on one side is a breach. It may be overflow, or a skipped NaN.
    strict: bool,
}

const LAWS: [Law; 5] = [
    Law { sides: [(3, "reduce(p, q)"), (4, "reduce(q, p)")], of_identity: false, strict: true },
    Law {
        sides: [(5, "reduce(reduce(p, q), r)"), (6, "reduce(p, reduce(q, r))")],
        of_identity: false,
        strict: false,
    },
    Law {
        sides: [(0, "an element p"), (7, "reduce(identity, p)")],
        of_identity: true,
        strict: false,
    },
    Law {
        sides: [(0, "an element p"), (8, "reduce(p, identity)")],
        of_identity: true,
        strict: false,
    },
    Law {
        sides: [(9, "the identity"), (10, "reduce(identity, identity)")],
        of_identity: true,
        strict: true,
    },
];

/// # Safety
/// As for [`launch`].
pub(crate) unsafe fn check(call: &Call<'_>, space: &Space, plan: &ReducePlan) -> Result<()> {
    let (kernel, plan) = (call.kernel, plan.probes());
    let (count, element) = (plan.states(), kernel.finished_type());
    let Some(Reduction(fold)) = kernel.as_kind() else {
        return Ok(());
    };
    if count == 0 {
        return Ok(());
    }
    let results = Buffer::new(call.device, count, element.size)?;
    let mut space = space.clone();
    let destination = Destination::Scratch(results.address(), count);
    destination.describe(kernel, &mut space);
    // SAFETY: the caller's promise, and the destination has room for the probes.
    let Some((states, state_bytes)) = unsafe { launch(call, &space, plan, destination) }? else {
        return Ok(());
    };
    let results = read(&results, count, element.size, Some(element))?;
    let states = read(&states, count, state_bytes, fold.state_type(kernel))?;

    for law in &LAWS {
        let [(left, left_name), (right, right_name)] = law.sides;
        for (results, states) in
            results.chunks(ReducePlan::PROBE_VALUES).zip(states.chunks(ReducePlan::PROBE_VALUES))
        {
            // States may differ in form and mean the same, and `finish` may magnify rounding.
            if law.differs(states) && law.differs(results) {
                let (fault, Snippet { file, line, .. }) = if law.of_identity {
                    (
                        format!(
                            "`{}` is not an identity of `{}`",
                            fold.identity.text.trim(),
                            fold.reduce.text.trim()
                        ),
                        fold.identity,
                    )
                } else {
                    (
                        format!(
                            "the result of `{}` depends on the order of the elements",
                            fold.reduce.text.trim()
                        ),
                        fold.reduce,
                    )
                };
                bail!(
                    Fault,
                    "{}: {fault}: {left_name} gives {}, but {right_name} gives {}\n --> {file}:{line}",
                    kernel.name(),
                    show(&results[left]),
                    show(&results[right])
                );
            }
        }
    }
    Ok(())
}

impl Law {
    fn differs(&self, probe: &[Vec<Part>]) -> bool {
        let [left, right] = self.sides.map(|(at, _)| &probe[at]);
        // The identity is often huge, so it sets no scale for the elements, nor they for it.
        let inputs =
            if self.sides[0].0 == 9 { &[] } else { &probe[..if self.of_identity { 1 } else { 3 }] };
        left.iter().zip(right).enumerate().any(|(field, pair)| match pair {
            (&Part::Real(a, tolerance), &Part::Real(b, _)) if a.is_finite() && b.is_finite() => {
                let sizes = inputs.iter().filter_map(|input| match input[field] {
                    Part::Real(value, _) => value.is_finite().then_some(value.abs()),
                    Part::Whole(_) => None,
                });
                (a - b).abs() > tolerance * sizes.fold(a.abs().max(b.abs()), f64::max)
            }
            (&Part::Real(a, _), &Part::Real(b, _)) => {
                let spoiled_by_identity = self.of_identity && a.is_finite();
                (self.strict || spoiled_by_identity) && a != b && !(a.is_nan() && b.is_nan())
            }
            (a, b) => a != b,
        })
    }
}

/// Reads `count` values of `size` bytes. Those of an unknown type are taken byte by byte.
fn read(
    buffer: &Buffer,
    count: usize,
    size: usize,
    element: Option<&ElementType>,
) -> Result<Vec<Vec<Part>>> {
    let mut bytes = vec![0; count * size];
    // SAFETY: the buffer holds `count` values, and so does `bytes`.
    unsafe {
        buffer.device().backend().download(buffer.address(), bytes.as_mut_ptr(), bytes.len())
    }?;
    let value = |bytes: &[u8]| match element {
        Some(element) => parts(element, bytes),
        None => bytes.iter().map(|&byte| Part::Whole(byte.into())).collect(),
    };
    Ok(bytes.chunks(size).map(value).collect())
}
