//! Moves elements by index: gathering and scattering.

use crate::array::{Array, ArrayRef, Input, RawArray, Source, View, ViewMut, input, typed};
use crate::element::{Described, Element, Integer, Number};
use crate::error::{Result, bail};
use crate::layout::{Dimensions, Layout, extent};

/// As many bytes as one access moves.
#[derive(Clone, Copy, crate::Element)]
#[repr(C, align(16))]
struct Chunk {
    words: [u32; 4],
}

crate::elementwise! {
    #[preamble = include_str!("indexing.cuh")]
    fn gather<T, I: Integer>(x: &[T], indices: I, extent: i64, picked: i64, inner: i64) -> (y: T) {
        r#"
        long long place = place_in(x, indices, i, n, extent, picked, inner);
        if (place >= 0) y = x[place];
        "#
    }

    #[preamble = include_str!("indexing.cuh")]
    fn scatter<T, I: Integer>(x: &mut [T], indices: I, values: T, extent: i64, picked: i64, inner: i64) {
        r#"
        long long place = place_in(x, indices, i, n, extent, picked, inner);
        if (place >= 0) x[place] = values;
        "#
    }

    /// The kernel of [`add_at`].
    #[preamble = include_str!("indexing.cuh")]
    pub fn scatter_add<T: Number, Total: Number, I: Integer>(
        x: &mut [Total], indices: I, values: T, extent: i64, picked: i64, inner: i64,
    ) {
        r#"
        // Of the 64-bit integers only the unsigned ones have atomics, and they wrap alike.
        typedef typename ks::Choose<sizeof(Total) == 8 && Total(0.5) == 0, unsigned long long, Total>::type Word;
        long long place = place_in(x, indices, i, n, extent, picked, inner);
        if (place >= 0) atomicAdd((Word*)&x[place], Word(Total(values)));
        "#
    }
}

/// The elements that some indices select along one axis of an array.
struct Selection<'a, I> {
    /// The index of each selected element.
    indices: View<'a, I>,
    extent: i64,
    picked: i64,
    inner: i64,
}

impl<'a, I> Selection<'a, I> {
    fn new(
        operation: &str,
        shape: &[usize],
        indices: &'a ArrayRef<I>,
        axis: usize,
    ) -> Result<Self> {
        let extent = extent(operation, shape, axis)? as i64;
        let (before, after) = (&shape[..axis], &shape[axis + 1..]);
        let layout = indices.raw.layout.repeated(before, after);
        let layout = layout.map_err(|error| error.during(operation))?;
        let (picked, inner) = (indices.len() as i64, after.iter().product::<usize>() as i64);
        Ok(Self { indices: View::new(indices.raw.with_layout(layout)), extent, picked, inner })
    }

    fn check_values<T>(&self, operation: &str, values: &impl Input<T>) -> Result<()> {
        let selected = self.indices.raw.layout.shape();
        if let Some(given) = input(values).array().map(|values| values.layout.shape())
            && (!given.broadcasts_with(selected) || given.broadcast(selected)? != *selected)
        {
            bail!(
                Shape,
                "{operation}: cannot broadcast `values` {given:?} to the selection {selected:?}"
            );
        }
        Ok(())
    }

    fn gather<T: Element>(self, x: &ArrayRef<T>) -> Result<Array<T>>
    where
        I: Integer,
    {
        gather::<T, I>(x, self.indices, self.extent, self.picked, self.inner)
    }
}

impl<T: Element> ArrayRef<T> {
    /// The elements at `indices` along one axis: NumPy's `take`, or `x[indices]` for axis 0.
    ///
    /// The axes of `indices` take the place of that axis. A negative index counts from the end.
    /// One that is out of range fails the first read-back of all that is computed from it.
    pub fn gather<I: Integer>(&self, indices: impl Source<I>, axis: usize) -> Result<Array<T>> {
        let indices = indices.as_array_ref();
        let selection = Selection::new("gather", self.shape(), indices, axis)?;
        gather::kernel::<T, I>().add_to_bundle()?;
        gather::kernel::<Chunk, I>().add_to_bundle()?;
        let Some(chunks) = self.in_chunks(axis) else { return selection.gather(self) };
        let gathered = Selection::new("gather", chunks.shape(), indices, axis)?.gather(&chunks)?;
        let (buffer, shape) = (gathered.raw.buffer.clone(), *selection.indices.raw.layout.shape());
        // SAFETY: the new array is dropped, and its bytes are the selected elements in order.
        Ok(unsafe {
            typed(RawArray { buffer, layout: Layout::row_major(shape), element: T::KS_TYPE })
        })
    }

    /// The same bytes with all the axes after `axis` as one axis of chunks, if they fill whole ones.
    fn in_chunks(&self, axis: usize) -> Option<View<'_, Chunk>> {
        let (outer, inner) = self.shape().split_at(axis + 1);
        let row_bytes = inner.iter().product::<usize>().checked_mul(size_of::<T>())?;
        let start = self.raw.layout.offset() as usize * size_of::<T>();
        let boundaries = [row_bytes, start, self.raw.buffer.address() as usize];
        if inner.is_empty()
            || self.is_empty()
            || !self.is_contiguous()
            || T::KS_TYPE.has_padding()
            || boundaries.iter().any(|bytes| !bytes.is_multiple_of(size_of::<Chunk>()))
        {
            return None;
        }
        let shape = Dimensions::new(&[outer, &[row_bytes / size_of::<Chunk>()]].concat()).ok()?;
        let layout = Layout::row_major(shape).starting_at((start / size_of::<Chunk>()) as isize);
        Some(View::new(RawArray {
            buffer: self.raw.buffer.clone(),
            layout,
            element: Chunk::KS_TYPE,
        }))
    }

    /// For each of `indices`, the element at that index along `axis`, and at the index's own place
    /// along the other axes: NumPy's `take_along_axis`.
    ///
    /// The two have equally many axes, and the other axes broadcast. An index is treated as in
    /// [`gather`](Self::gather).
    ///
    /// ```
    /// # use kernelsmith_core::{Array, Device};
    /// let x = Array::from_slice(&Device::auto()?, &[1, 9, 8, 2])?.reshape([2, 2])?;
    /// let largest = x.argmax_axis(1)?.reshape([2, 1])?;
    /// assert_eq!(x.take_along_axis(&largest, 1)?.to_vec()?, [9, 8]);
    /// # kernelsmith_core::Result::<()>::Ok(())
    /// ```
    pub fn take_along_axis<I: Integer>(
        &self,
        indices: impl Source<I>,
        axis: usize,
    ) -> Result<Array<T>> {
        let indices = indices.as_array_ref();
        let (own, theirs) = (*self.raw.layout.shape(), *indices.raw.layout.shape());
        let extent = extent("take_along_axis", &own, axis)?;
        let others = |mut shape: Dimensions| {
            shape[axis] = 1;
            shape
        };
        if own.len() != theirs.len() || !others(own).broadcasts_with(&others(theirs)) {
            bail!(
                Shape,
                "take_along_axis: the array {own:?} and `indices` {theirs:?} must have equally many axes, and broadcast on all but axis {axis}"
            );
        }
        let common = others(own).broadcast(&others(theirs))?;
        let with_axis = |length: usize| {
            let mut shape = common;
            shape[axis] = length;
            shape
        };
        let selection = Selection {
            indices: indices.broadcast(&with_axis(theirs[axis])[..])?,
            extent: extent as i64,
            picked: theirs[axis] as i64,
            inner: common[axis + 1..].iter().product::<usize>() as i64,
        };
        selection.gather(&*self.broadcast(&with_axis(extent)[..])?)
    }
}

impl<T: Element> ViewMut<'_, T> {
    /// Overwrites the elements that [`ArrayRef::gather`] would select with `values`, which are
    /// broadcast to them.
    ///
    /// The values of an index that repeats race, unless they are equal.
    pub fn scatter<I: Integer>(
        &mut self,
        indices: impl Source<I>,
        values: impl Input<T>,
        axis: usize,
    ) -> Result<()> {
        let selection = Selection::new("scatter", self.shape(), indices.as_array_ref(), axis)?;
        selection.check_values("scatter", &values)?;
        let Selection { indices, extent, picked, inner } = selection;
        scatter::<T, I>(self, &indices, values, extent, picked, inner)
    }
}

impl<T: Element> Array<T> {
    /// See [`ViewMut::scatter`].
    pub fn scatter<I: Integer>(
        &mut self,
        indices: impl Source<I>,
        values: impl Input<T>,
        axis: usize,
    ) -> Result<()> {
        self.view_mut().scatter(indices, values, axis)
    }
}

/// The atomic path of `scatter_add`, which adds in the type of `x`.
pub fn add_at<T: Number, Total: Number, I: Integer>(
    x: ViewMut<'_, Total>,
    indices: &ArrayRef<I>,
    values: impl Input<T>,
    axis: usize,
) -> Result<()> {
    let selection = Selection::new("scatter_add", x.shape(), indices, axis)?;
    selection.check_values("scatter_add", &values)?;
    let Selection { indices, extent, picked, inner } = selection;
    scatter_add::<T, Total, I>(x, &indices, values, extent, picked, inner)
}

/// The array or the view that `input` is, unless it is a scalar.
pub fn array_of<T, A: Input<T>>(value: &A) -> Option<View<'_, T>> {
    input(value).array().map(|raw| View::new(raw.clone()))
}
