//! The arrays that a kernel may write: saved, restored and compared.

use super::Candidates;
use super::variables::Variables;
use crate::array::{Argument, RawArray};
use crate::device::{Buffer, Device};
use crate::error::{Result, ensure_room};
use crate::kernel::call::parts::{Part, parts, show};
use crate::kernel::definition::Role;

/// Runs of this many elements are first compared as bytes, and as many give the typical size.
const RUN: usize = 1024;

pub(super) struct Outputs<'a>(Vec<Output<'a>>, Variables<'a>);

struct Output<'a> {
    position: usize,
    name: &'static str,
    array: &'a RawArray,
    bytes: usize,
    saved: Buffer,
}

impl<'a> Outputs<'a> {
    pub fn save(
        candidates: &Candidates<'_>,
        arguments: &[Argument<'a>],
        device: &'a Device,
    ) -> Result<Self> {
        let (kernel, mut outputs) = ((candidates.kernel)(0), Vec::new());
        for (position, (parameter, argument)) in
            kernel.definition.parameters.iter().zip(arguments).enumerate()
        {
            let Some(array) = argument.array().filter(|_| parameter.role == Role::WholeMut) else {
                continue;
            };
            let (device, span) = (array.buffer.device(), array.bytes());
            // The launch refuses a strided view, whose gaps are not ours to write.
            let bytes =
                if array.layout.is_contiguous() { (span.end - span.start) as usize } else { 0 };
            let saved = Buffer::new(device, bytes, 1)?;
            // SAFETY: both ranges have this size.
            unsafe {
                device.copy_bytes((&array.buffer, span.start), (&saved, saved.address()), bytes)
            }?;
            outputs.push(Output { position, name: parameter.name, array, bytes, saved });
        }
        Ok(Self(outputs, Variables::save(candidates, device)?))
    }

    pub fn restore(&self) -> Result<()> {
        self.1.restore()?;
        // SAFETY: both ranges have this size, and the caller of the kernel has lent the array mutably.
        self.0.iter().try_for_each(|Output { array, bytes, saved, .. }| unsafe {
            saved.device().copy_bytes(
                (saved, saved.address()),
                (&array.buffer, array.bytes().start),
                *bytes,
            )
        })
    }

    /// The bytes of each, or none if its position is `ignored`.
    pub fn read(&self, ignored: &[usize]) -> Result<Vec<Vec<u8>>> {
        let read = |Output { position, array, bytes, .. }: &Output| {
            let bytes = if ignored.contains(position) { 0 } else { *bytes };
            ensure_room(bytes, "a candidate's result")?;
            let mut content = vec![0; bytes];
            // SAFETY: both ranges have this size.
            unsafe { array.buffer.download(array.bytes().start, content.as_mut_ptr(), bytes) }
                .map(|_| content)
        };
        self.0.iter().map(read).collect()
    }

    /// The first element at which two results of [`Self::read`] differ by more than rounding, and its values.
    pub fn difference(&self, one: &[Vec<u8>], other: &[Vec<u8>]) -> Option<(String, [String; 2])> {
        self.0.iter().zip(one.iter().zip(other)).filter(|(_, (one, other))| one != other).find_map(
            |(output, (one, other))| {
                let (element, count) = (output.array.element, output.array.layout.count());
                let values = |at: usize| {
                    [one, other].map(|bytes| parts(element, &bytes[at * element.size..]))
                };
                // A sum that cancels is as exact as its terms, for which the other elements stand.
                let size = |part: Part| {
                    if let Part::Real(value, _) = part {
                        Some(value.abs()).filter(|it| it.is_finite())
                    } else {
                        None
                    }
                };
                let mut sizes: Vec<_> = (0..count)
                    .step_by(count.div_ceil(RUN) | 1)
                    .flat_map(|at| parts(element, &one[at * element.size..]))
                    .filter_map(size)
                    .collect();
                sizes.sort_by(f64::total_cmp);
                let typical = sizes.get(sizes.len() / 2).copied().unwrap_or(0.0);
                let differ = |pair: (&Part, &Part)| match pair {
                    (&Part::Real(a, tolerance), &Part::Real(b, _))
                        if a.is_finite() && b.is_finite() =>
                    {
                        (a - b).abs() > tolerance * (a.abs().max(b.abs()) + typical)
                    }
                    (&Part::Real(a, _), &Part::Real(b, _)) => a != b && !(a.is_nan() && b.is_nan()),
                    (a, b) => a != b,
                };
                let runs = one
                    .chunks(RUN * element.size)
                    .zip(other.chunks(RUN * element.size))
                    .enumerate();
                let mut suspects = runs
                    .filter(|(_, (a, b))| a != b)
                    .flat_map(|(run, _)| run * RUN..count.min((run + 1) * RUN));
                let at = suspects
                    .find(|&at| matches!(&values(at), [a, b] if a.iter().zip(b).any(differ)))?;
                Some((format!("`{}[{at}]`", output.name), values(at).map(|parts| show(&parts))))
            },
        )
    }
}
