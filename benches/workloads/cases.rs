//! Seeded cases on views of odd shapes, whose fields sweep.py describes.

use kernelsmith::{Array, Result, View};
use ndarray::{Slice, SliceInfoElem};
use serde_json::{Value, json};

use crate::data::Sample;
use crate::harness::{Harness, Outcome, Size};

/// The most elements that an operand has when the cases are only checked.
const CHECKED_ELEMENTS: usize = 200_000;

/// An axis of a view: its extent, and its stride in the stored array.
pub type Axis = (usize, usize);

/// A view of a generated array. The host works out its layout without the library.
pub struct Operand {
    pub element: String,
    pub stored: Vec<usize>,
    cuts: Vec<SliceInfoElem>,
    order: Vec<usize>,
    pub offset: usize,
    pub axes: Vec<Axis>,
}

pub struct Case {
    pub name: String,
    pub operation: String,
    pub operands: Vec<Operand>,
    pub axes: Vec<usize>,
}

impl Operand {
    /// All of a row-major array.
    pub fn plain(shape: &[usize]) -> Outcome<Self> {
        let (starts, steps) = (vec![0; shape.len()], vec![1; shape.len()]);
        let order = Vec::from_iter(0..shape.len());
        Self::parse(
            &json!({"type": "", "shape": shape, "starts": starts, "steps": steps, "order": order}),
        )
    }

    /// The other axes, and the chosen ones.
    pub fn split(&self, chosen: &[usize]) -> (Vec<Axis>, Vec<Axis>) {
        let (mut others, mut picked) = (Vec::new(), Vec::new());
        for (number, &axis) in self.axes.iter().enumerate() {
            if chosen.contains(&number) { &mut picked } else { &mut others }.push(axis);
        }
        (others, picked)
    }

    fn parse(json: &Value) -> Outcome<Self> {
        let list = |key| serde_json::from_value::<Vec<usize>>(json[key].clone());
        let (stored, starts, steps) = (list("shape")?, list("starts")?, list("steps")?);
        let order = list("order")?;
        let stride = |axis: usize| stored[axis + 1..].iter().product::<usize>();
        let cut =
            |axis: usize| Slice::new(starts[axis] as isize, None, steps[axis] as isize).into();
        let viewed = |&axis: &usize| {
            ((stored[axis] - starts[axis]).div_ceil(steps[axis]), stride(axis) * steps[axis])
        };
        Ok(Self {
            element: serde_json::from_value(json["type"].clone())?,
            cuts: (0..stored.len()).map(cut).collect(),
            offset: (0..stored.len()).map(|axis| starts[axis] * stride(axis)).sum(),
            axes: order.iter().map(viewed).collect(),
            stored,
            order,
        })
    }

    pub fn view<'a, T: Sample>(&self, stored: &'a Array<T>) -> Result<View<'a, T>> {
        stored.slice(&self.cuts)?.permute(&self.order)
    }

    /// The axes, stretched to a shape.
    pub fn broadcast(&self, shape: &[usize]) -> Vec<Axis> {
        let stretch = |(&(own, stride), &extent)| (extent, if own == 1 { 0 } else { stride });
        self.axes.iter().zip(shape).map(stretch).collect()
    }
}

pub fn count(axes: &[Axis]) -> usize {
    axes.iter().map(|axis| axis.0).product()
}

/// The offset of the element with this row-major index.
pub fn offset(axes: &[Axis], mut index: usize) -> usize {
    let mut offset = 0;
    for &(extent, stride) in axes.iter().rev() {
        offset += index % extent * stride;
        index /= extent;
    }
    offset
}

impl Case {
    /// Runs the wanted cases of a list.
    pub fn run_each(harness: &Harness, list: &str, run: fn(&Self, &Harness) -> Outcome) -> Outcome {
        for line in list.lines() {
            let json: Value = serde_json::from_str(line)?;
            let operands = json["operands"].as_array().into_iter().flatten().map(Operand::parse);
            let case = Self {
                name: serde_json::from_value(json["name"].clone())?,
                operation: serde_json::from_value(json["operation"].clone())?,
                operands: operands.collect::<Outcome<_>>()?,
                axes: serde_json::from_value(json["axes"].clone())?,
            };
            let fits =
                harness.size != Size::Check || count(&case.operands[0].axes) <= CHECKED_ELEMENTS;
            if fits && harness.wants(&case.name) {
                harness.note(&case.name, run(&case, harness));
            }
        }
        Ok(())
    }
}
