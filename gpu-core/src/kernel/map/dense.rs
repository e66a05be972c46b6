//! The commonest elementwise call: contiguous, aligned arrays of one shape and one element size.
//!
//! It needs no index arithmetic, so it skips the planner and the general templates. That takes a
//! third off the time to compile it, and most of the host's work off each launch.

use std::fmt::Write;

use super::DENSE;
use crate::array::{Argument, RawArray};
use crate::error::Result;
use crate::kernel::call::{Call, Packer};
use crate::kernel::definition::{Kernel, Role};
use crate::kernel::source::Source;
use crate::kernel::walk::{PACK_BYTES, THREADS, Variant, pack_width};

/// The variant, if the kernel's signature allows one.
pub(crate) fn variant(kernel: Kernel) -> Option<Variant> {
    let size = kernel.instance.parameters.first()?.size;
    let mut parameters = kernel.definition.parameters.iter().zip(kernel.instance.parameters);
    let suits = parameters.all(|(parameter, element)| {
        element.size == size && !matches!(parameter.role, Role::Whole | Role::WholeMut)
    });
    (suits && !kernel.locates()).then(|| Variant {
        walk: DENSE,
        width: pack_width(size) as u8,
        threads: THREADS as u16,
        ..Variant::default()
    })
}

/// Whether the arguments allow it. They broadcast to `count` elements.
pub(crate) fn suits(arguments: &[Argument<'_>], count: usize) -> bool {
    arguments.iter().all(|argument| match argument.array() {
        Some(array) => {
            array.layout.count() == count
                && array.layout.is_contiguous()
                && array.address().is_multiple_of(PACK_BYTES as u64)
        }
        None => matches!(argument, Argument::Scalar(..)),
    })
}

/// # Safety
/// As for [`elementwise`](super::elementwise()), and [`suits`] must hold.
pub(crate) unsafe fn run(
    call: &Call<'_>,
    variant: &Variant,
    count: usize,
    outputs: &[RawArray],
) -> Result<()> {
    let kernel = call.kernel;
    let compiled = kernel.compiled(call.device, variant)?;
    let mut packed = Packer::new(true);
    packed.begin(8);
    packed.word(count as u64);
    for ((parameter, element), argument) in
        kernel.definition.parameters.iter().zip(kernel.instance.parameters).zip(call.arguments)
    {
        packed.word(argument.array().map_or(0, RawArray::address));
        if parameter.role == Role::Value {
            let scalar =
                if let Argument::Scalar(value, _) = *argument { value } else { std::ptr::null() };
            // SAFETY: a scalar argument points to a value of its parameter's type.
            unsafe { packed.field(scalar, element.size, element.align) };
        }
    }
    outputs.iter().for_each(|output| packed.word(output.address()));

    // One thread for each whole pack, and one for each element that is left over.
    let width = usize::from(variant.width);
    let threads = (count >> width.ilog2()) + (count & (width - 1));
    let launch = call.grid(threads.div_ceil(variant.threads.into()), variant)?;
    // SAFETY: the parameter is the struct that `push_entry` declares.
    packed.with_pointers(kernel.name(), |values| unsafe {
        call.launch(compiled, &launch, values, outputs, &Vec::new)
    })
}

/// Ends the source with the `__global__` function, which calls `ks_body::ks_apply`.
pub(crate) fn push_entry(source: &mut Source, kernel: Kernel, variant: &Variant) {
    let Variant { width, threads, .. } = *variant;
    let [mut fields, mut packs, mut items, mut stores, mut singles] = [const { String::new() }; 5];
    let mut zeroed = String::new();
    for (number, (parameter, element)) in
        kernel.definition.parameters.iter().zip(kernel.instance.parameters).enumerate()
    {
        let (c_type, data, held) =
            (source.c_name(element), format!("ks_all.data{number}"), format!("ks_{number}"));
        let pack = format!("ks::Pack<{c_type}, {width}>");
        let carrier = format!("ks::Carrier<{c_type}, {width}>");
        // Writing to a `String` cannot fail.
        let _ = write!(items, "{held}.items[ks_item], ");
        if parameter.role == Role::Value {
            let scalar = format!("ks_all.scalar{number}");
            let _ =
                writeln!(fields, "    const {c_type}* data{number};\n    {c_type} scalar{number};");
            let _ = writeln!(
                packs,
                "        {pack} {held} = ks::load<{width}>({data}, ks_at, {scalar});"
            );
            let _ = write!(singles, "{data} ? {data}[ks_at] : {scalar}, ");
            continue;
        }
        let first = match parameter.role {
            Role::Output => "{}".into(),
            _ => format!("ks::load_target<{width}>({data}, ks_at)"),
        };
        let _ = writeln!(fields, "    {c_type}* data{number};");
        let _ = writeln!(packs, "        {pack} {held} = {first};");
        let stored =
            if element.size >= 4 { held } else { format!("ks::bit_cast<{carrier}>({held})") };
        let _ = writeln!(stores, "        (({carrier}*){data})[ks_at] = {stored};");
        let _ = write!(singles, "{data}[ks_at], ");
        if parameter.role == Role::Output {
            let _ = writeln!(zeroed, "        {data}[ks_at] = {{}};");
        }
    }
    if kernel.counts() {
        let _ = write!(items, "ks_at * {width} + ks_item, ");
        singles += "ks_at, ";
    }
    if !kernel.has_parameter("n") {
        items += "ks_all.ks_count";
        singles += "ks_all.ks_count";
    }
    let [items, singles] = [&items, &singles].map(|list| list.trim_end_matches(", "));

    let entry = format!(
        "struct ks_arguments {{\n    long long ks_count;\n{fields}}};\n\
         extern \"C\" __global__ void __launch_bounds__({threads}) {name}(const ks_arguments ks_all) {{\n    \
             ks::await_earlier_work();\n    \
             long long ks_at = blockIdx.x * {threads}ll + threadIdx.x, ks_packs = ks_all.ks_count >> {shift};\n    \
             if (ks_at < ks_packs) {{\n{packs}        KS_EACH_ITEM\n        \
                 for (int ks_item = 0; ks_item < {width}; ++ks_item) ks_body::ks_apply({items});\n{stores}    \
             }} else if ((ks_at += ks_packs * ({width} - 1)) < ks_all.ks_count) {{\n{zeroed}        \
                 ks_body::ks_apply({singles});\n    \
             }}\n}}",
        name = source.program.entry,
        shift = width.ilog2(),
    );
    source.program.push(entry);
    source.program.awaits = true;
}
