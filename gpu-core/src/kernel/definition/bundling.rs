//! Chooses what a bundle gets for each kernel, so that it serves calls that were never rehearsed.

use std::collections::BTreeSet;
use std::sync::{Mutex, PoisonError};

use super::{Generic, Instance, Kernel, Role, kernel};
use crate::array::TEXTURE;
use crate::compile::{Program, bundle};
use crate::element::{Element, ElementType};
use crate::error::Result;
use crate::kernel::walk::{Hardware, Variant};

crate::elementwise! {
    pub(crate) fn assign<T: Element>(source: T, target: &mut T) { "target = source;" }
}

impl Kernel {
    /// In a run that [makes a bundle](crate::load_bundle), adds this kernel as if it were called.
    /// In any other run it does nothing, and costs next to nothing.
    ///
    /// Use it for a kernel that such a run does not call: one that only a GPU can run, or one that
    /// is chosen only for some sizes.
    #[inline]
    pub fn add_to_bundle(&self) -> Result<()> {
        if bundle::is_being_made() { self.add_for_any_layout() } else { Ok(()) }
    }

    /// As [`Self::add_to_bundle`], for a call that needs `variant`.
    pub(crate) fn add_call_to_bundle(&self, variant: &Variant) -> Result<()> {
        if !bundle::is_being_made() || !self.kind().is_for_gpus(variant) {
            return Ok(());
        }
        self.add_program(&self.program(variant))?;
        self.add_for_any_layout()
    }

    #[cold]
    fn add_for_any_layout(&self) -> Result<()> {
        static ADDED: Mutex<BTreeSet<[usize; 2]>> = Mutex::new(BTreeSet::new());
        let added = || ADDED.lock().unwrap_or_else(PoisonError::into_inner);
        if added().contains(&self.addresses()) {
            return Ok(());
        }
        let general = self.kind().general_variants(*self).into_iter();
        let small = self.kind().small_variant(*self, Hardware::TYPICAL);
        for variant in general.chain([self.usual_variant(Hardware::TYPICAL)]).chain(small) {
            self.add_program(&self.program(&variant))?;
        }
        self.kind().complete_bundle(*self)?;
        // A strided view is copied before it is read back, or given to one of our raw kernels.
        self.array_types()
            .try_for_each(|it| copy_of(it).map_or(Ok(()), |it| it.add_to_bundle()))?;
        added().insert(self.addresses());
        Ok(())
    }

    pub(crate) fn add_program(&self, program: &Program) -> Result<()> {
        bundle::add(program).map_err(|error| self.kind().explain(*self, error))
    }

    fn array_types(&self) -> impl Iterator<Item = &'static ElementType> {
        let Self { definition, instance } = *self;
        let is_raw = self.is_raw();
        let is_copy = std::ptr::eq(definition, assign::kernel::<u8>().definition);
        let parameters = definition.parameters.iter().zip(instance.parameters);
        let arrays =
            parameters.filter(move |(it, _)| !(is_copy || is_raw && it.role == Role::Value));
        arrays.map(|(_, &element)| element).chain(instance.result)
    }
}

/// `assign::kernel::<T>()`, for a type that is known only at run time.
fn copy_of(element: &'static ElementType) -> Option<Kernel> {
    static KNOWN: Mutex<Vec<&Instance>> = Mutex::new(Vec::new());
    if element == TEXTURE {
        return None;
    }
    let mut known = KNOWN.lock().unwrap_or_else(PoisonError::into_inner);
    let instance = known.iter().find(|it| it.parameters[0] == element).copied();
    let instance = instance.unwrap_or_else(|| {
        let generics = vec![Generic::Type("T", element)].leak();
        let parameters = vec![element; 2].leak();
        known.push(Box::leak(Box::new(Instance {
            generics,
            parameters,
            state: None,
            result: None,
        })));
        known[known.len() - 1]
    });
    Some(kernel(assign::kernel::<u8>().definition, instance))
}

#[cfg(test)]
pub(crate) mod tests {
    use std::cell::Cell;

    use ndarray::{ArrayD, Axis, IxDyn};

    use crate::{Array, Device, Result};

    thread_local! {
        /// Sends this thread's calls to the general variants, as a bundle that has no others would.
        pub static LACKS_ALL: Cell<bool> = const { Cell::new(false) };
    }

    crate::elementwise! {
        fn mix(x: i64, y: i64, table: &[i64]) -> (z: i64) { "z = x * y + table[i];" }
        fn step(#[window(radius = [1], edge = Border)] x: i64) -> (z: i64) { "z = x - x(-1);" }
    }
    crate::rowwise! {
        fn share(x: i64, y: i64) -> (z: i64, #[per_row] total: i64) {
            "total = row_sum(x * y * (i + 1)); z = x + total;"
        }
    }
    crate::reduction! {
        fn weigh(x: i64, y: i64) -> i64 { map: "x * y * (i + 1)", reduce: "a + b", identity: "0" }
    }
    crate::scan! {
        fn running(x: i64, y: i64) -> i64 { map: "x * y", reduce: "a + b", identity: "0" }
    }

    #[test]
    fn general_variants_serve_every_layout() -> Result<()> {
        compare_general_variants(&[Device::cpu()?, Device::checked()?])
    }

    #[test]
    #[ignore = "needs a GPU"]
    fn general_variants_serve_every_layout_on_cuda() -> Result<()> {
        compare_general_variants(&[Device::cuda(0)?])
    }

    fn compare_general_variants(devices: &[Device]) -> Result<()> {
        LACKS_ALL.set(true);
        let shapes: [&[usize]; 8] = [
            &[1],
            &[5000],
            &[3, 2500],
            &[2500, 3],
            &[1100, 7],
            &[70, 90],
            &[5, 6, 7, 8],
            &[2, 3, 2, 2, 3, 2, 2, 3],
        ];
        for (device, shape) in devices.iter().flat_map(|device| shapes.map(|shape| (device, shape)))
        {
            let values: Vec<i64> =
                (0..shape.iter().product()).map(|at: usize| (at * 37 % 101) as i64).collect();
            let array = Array::from_slice(device, &values)?.reshape(shape)?;
            let host = ArrayD::from_shape_vec(IxDyn(shape), values).unwrap();
            for (x, host) in [(array.view(), host.view()), (array.t(), host.t())] {
                let flat: Vec<i64> = host.iter().copied().collect();
                let mixed: Vec<_> = flat.iter().map(|x| x * 3 + x).collect();
                assert_eq!(mix(&x, 3, &x)?.to_vec()?, mixed, "{shape:?}");
                let mut summed = step(&x)?.to_ndarray()?;
                summed.accumulate_axis_inplace(Axis(shape.len() - 1), |before, x| *x += before);
                assert_eq!(summed, host, "{shape:?}");
                let weight = |line: &[i64]| line.iter().zip(1..).map(|(x, i)| x * 3 * i).sum();
                assert_eq!(weigh(&x, 3)?, weight(&flat), "{shape:?}");
                let total = |sum: &mut i64, x: &i64| Some(*sum + x * x).inspect(|it| *sum = *it);
                assert_eq!(running(&x, &x)?.to_vec()?, Vec::from_iter(flat.iter().scan(0, total)));
                for axis in 0..shape.len() {
                    let sums = host.map_axis(Axis(axis), |line| weight(&line.to_vec()));
                    let found = weigh::along(&[axis], &x, 3)?.to_vec()?;
                    assert!(found.iter().eq(&sums), "{shape:?} along {axis}");
                    let (shares, found) = share::along(&[axis], &x, 3)?;
                    assert!(found.to_vec()?.iter().eq(&sums), "{shape:?} along {axis}");
                    assert_eq!(shares.to_ndarray()?, &host + sums.insert_axis(Axis(axis)));
                    let mut totals = &host * 3;
                    totals.accumulate_axis_inplace(Axis(axis), |before, x| *x += before);
                    let found = running::along(axis, &x, 3)?.to_vec()?;
                    assert!(found.iter().eq(&totals), "{shape:?} along {axis}");
                }
            }
        }
        Ok(())
    }
}
