//! The odd cases of rows and windows in odd.jsonl.

use half::{bf16, f16};
use kernelsmith::Float;

use crate::cases::Case;
use crate::data::Sample;
use crate::harness::{Harness, Outcome};
use crate::rows::Rows;
use crate::stencils::Stencil;

pub fn run(harness: &Harness) -> Outcome {
    Case::run_each(harness, include_str!("../odd.jsonl"), |case, harness| {
        match &*case.operands[0].element {
            "f16" => run_case(case, harness, f16::ONE),
            "bf16" => run_case(case, harness, bf16::ONE),
            "f32" => run_case(case, harness, 1f32),
            other => Err(format!("there are no cases of {other}").into()),
        }
    })
}

fn run_case<T: Sample + Float>(case: &Case, harness: &Harness, one: T) -> Outcome {
    let (name, operand) = (&*case.name, &case.operands[0]);
    let rows = Rows { harness, name, operand, axes: &case.axes };
    let stencil = Stencil { harness, name, operand };
    match &*case.operation {
        "softmax" => rows.softmax::<T>(),
        "rms_norm" => rows.normalise(one),
        "log_sum_exp" => rows.log_sum_exp::<T>(),
        "smooth" => stencil.smooth::<T>(),
        "blur" => stencil.blur::<T>(),
        "heat_2d" => stencil.heat::<T>(2),
        "heat_3d" => stencil.heat::<T>(3),
        other => Err(format!("there is no operation `{other}`").into()),
    }
}
