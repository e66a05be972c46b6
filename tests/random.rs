//! Seeded random shapes and views, each made both on a device and in ndarray.

use kernelsmith::prelude::*;
use kernelsmith::{Result, View, ViewMut};
use ndarray::{ArrayD, ArrayViewD, ArrayViewMutD, SliceInfoElem};

/// A small generator whose stream never changes.
pub struct Random(pub u64);

impl Random {
    pub fn below(&mut self, bound: usize) -> usize {
        self.0 =
            self.0.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        (((self.0 >> 32) * bound as u64) >> 32) as usize
    }

    pub fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.below(choices.len())]
    }

    /// Up to `rank` axes and at most `elements` elements.
    pub fn shape(&mut self, rank: usize, elements: usize) -> Vec<usize> {
        loop {
            let extents = [1, 2, 3, 4, 7, 16, 33, 64, 100, 257, 1024, 5003, 20_000];
            let shape: Vec<usize> = (0..=self.below(rank)).map(|_| self.pick(&extents)).collect();
            if shape.iter().product::<usize>() <= elements {
                return shape;
            }
        }
    }

    /// A view of this shape, which may be permuted, stepped, reversed or offset.
    pub fn window(&mut self, shape: &[usize]) -> Window {
        let mut window = Window::plain(shape);
        if self.below(3) == 0 {
            (1..shape.len()).for_each(|axis| window.order.swap(axis, self.below(axis + 1)));
        }
        for (axis, &extent) in shape.iter().enumerate() {
            let (start, step) =
                self.pick(&[(0, 1), (0, 1), (0, 1), (0, 1), (1, 1), (4, 1), (0, -1), (1, 2)]);
            window = window.stepped(axis, extent, start, step);
        }
        window
    }
}

/// The way from a row-major array to a view: slice, then permute.
#[derive(Clone, Debug)]
pub struct Window {
    /// For each of the view's axes, how it is cut from the array.
    cuts: Vec<(usize, SliceInfoElem)>,
    order: Vec<usize>,
}

impl Window {
    pub fn plain(shape: &[usize]) -> Self {
        Self {
            cuts: shape.iter().map(|&extent| (extent, (..).into())).collect(),
            order: (0..shape.len()).collect(),
        }
    }

    /// Puts the view's axis `k` at the array's axis `order[k]`.
    pub fn permuted(self, order: &[usize]) -> Self {
        Self { order: order.to_vec(), ..self }
    }

    pub fn stepped(mut self, axis: usize, extent: usize, start: isize, step: isize) -> Self {
        let stored = start as usize + extent * step.unsigned_abs();
        self.cuts[axis] = (stored, SliceInfoElem::Slice { start, end: None, step });
        self
    }

    fn stored(&self) -> (Vec<usize>, Vec<SliceInfoElem>) {
        let mut cuts = self.cuts.clone();
        self.order.iter().zip(&self.cuts).for_each(|(&axis, cut)| cuts[axis] = *cut);
        cuts.into_iter().unzip()
    }

    /// An array of values below 100, on the host and on the device.
    pub fn fill<T: Element>(
        self,
        device: &Device,
        random: &mut Random,
        convert: impl Fn(u8) -> T,
    ) -> Result<Twin<T>> {
        let (shape, selection) = self.stored();
        let host = ArrayD::from_shape_simple_fn(&shape[..], || convert(random.below(100) as u8));
        let array = Array::from_slice(device, host.as_slice().unwrap())?.reshape(&shape)?;
        Ok(Twin { host, array, selection, order: self.order })
    }
}

/// The same array and the same view of it, twice.
pub struct Twin<T> {
    pub host: ArrayD<T>,
    pub array: Array<T>,
    selection: Vec<SliceInfoElem>,
    order: Vec<usize>,
}

impl<T: Element> Twin<T> {
    pub fn view(&self) -> Result<View<'_, T>> {
        self.array.slice(&self.selection)?.permute(&self.order)
    }

    pub fn view_mut(&mut self) -> Result<ViewMut<'_, T>> {
        self.array.slice_mut(&self.selection)?.permute_mut(&self.order)
    }

    pub fn host_view(&self) -> ArrayViewD<'_, T> {
        self.host.slice(&self.selection[..]).permuted_axes(&self.order[..])
    }

    pub fn host_view_mut(&mut self) -> ArrayViewMutD<'_, T> {
        self.host.slice_mut(&self.selection[..]).permuted_axes(&self.order[..])
    }
}

/// How many random cases to run: few where each new layout costs a slow compilation, and
/// `KERNELSMITH_TEST_CASES` for a longer search.
pub fn cases(device: &Device, usual: u64) -> std::ops::Range<u64> {
    let asked = std::env::var("KERNELSMITH_TEST_CASES").ok().and_then(|count| count.parse().ok());
    0..asked.unwrap_or(if crate::is_fast(device) { 2 * usual } else { usual })
}
