//! Memory and streams of other libraries, and views that are split or reshaped.

use kernelsmith::ndarray::{self, Array2, Array3};
use kernelsmith::prelude::*;
use kernelsmith::{Complex, ErrorKind, Graph, Result, Source, Stream, View, ViewMut};

use crate::kernel::bad_input::assert_fails;
use crate::random::Random;

elementwise! {
    fn add<T: Number>(x: T, y: T) -> (z: T) { "z = x + y;" }
    fn look_up(table: &[i32], at: i32) -> (y: i32) { "y = table[at];" }
}

rowwise! {
    fn above_least(x: i16) -> (y: i16) { "y = x - row_min(x);" }
}

raw_kernel! {
    unsafe fn scale(x: &mut [f32], factors: Option<&[f32]>, old: Option<&mut [f32]>, n: u32) {
        "unsigned at = blockIdx.x * blockDim.x + threadIdx.x;
         if (at >= n) return;
         if (old) old[at] = x[at];
         x[at] *= factors ? factors[at] : 2;"
    }
}

/// It passes its source on by reference, and computes with what reductions give.
fn mean_of_doubles<T: Float>(x: impl Source<T>) -> Result<T> {
    let (doubled, count) = (add(&x, &x)?, T::nearest(x.as_array_ref().len() as f64));
    Ok(-(doubled.sum()? / count) * T::nearest(-1.0))
}

on_every_device! {
    fn a_raw_pointer_with_any_strides_is_a_view(device: &Device) -> Result<()> {
        let host = Vec::from_iter((0..6000).map(|at| (at * 37 % 101) as i16));
        let owner = Array::from_slice(device, &host)?;
        for (first, shape, strides) in [
            (1, [9, 600], [601, 1]),
            (5999, [3, 40], [-7, -21]),
            (43, [5, 8], [0, -3]),
            (3, [20, 16], [1, 1]),
            (7, [1, 1], [isize::MAX, isize::MIN]),
        ] {
            // SAFETY: each layout lies within `owner`, which nothing writes.
            let x = unsafe { View::from_raw_parts(device, owner.as_ptr().wrapping_add(first), shape, &strides) }?;
            let place = |(a, b): (usize, usize)| first as isize + a as isize * strides[0] + b as isize * strides[1];
            let expected = Array2::from_shape_fn(shape, |at| host[place(at) as usize]);
            assert_eq!(add(&x, &x)?.to_ndarray()?, (&expected * 2).into_dyn());
            assert_eq!(x.sum()?, expected.iter().map(|&it| i64::from(it)).sum::<i64>());
            let least = expected.fold_axis(ndarray::Axis(1), i16::MAX, |a, b| *a.min(b));
            assert_eq!(above_least(&x)?.to_ndarray()?, (&expected - least.insert_axis(ndarray::Axis(1))).into_dyn());
            let mut sorted = Vec::from_iter(expected.row(0).iter().copied());
            sorted.sort();
            assert_eq!(kernelsmith::sort(x.slice(s![0])?)?.to_vec()?, sorted);
            assert_eq!(x.as_ptr(), owner.as_ptr().wrapping_add(first));
        }

        let mut owner = Array::<i32>::zeros(device, 7)?;
        // SAFETY: the three elements lie within `owner`, which is not used meanwhile.
        let mut back = unsafe { ViewMut::from_raw_parts(device, owner.as_mut_ptr().wrapping_add(5), 3, &[-2]) }?;
        back.copy_from_slice(&[1, 2, 3])?;
        drop(back);
        assert_eq!(owner.to_vec()?, [0, 3, 0, 2, 0, 1, 0]);
        Ok(())
    }

    fn a_bad_pointer_or_layout_is_named(device: &Device) -> Result<()> {
        let mut owner = Array::<f32>::zeros(device, 64)?;
        let (start, argument) = (owner.as_mut_ptr(), ErrorKind::Argument);
        // SAFETY: all but the last are refused, and that has no element.
        unsafe {
            assert_fails(View::from_raw_parts(device, start.wrapping_byte_add(2), 3, &[1]), argument, "misaligned");
            let odd = start.wrapping_add(1).cast::<Complex<f32>>();
            assert_fails(View::from_raw_parts(device, odd, 3, &[1]), argument, "multiple of 8 bytes");
            assert_fails(View::<f32>::from_raw_parts(device, std::ptr::null(), 3, &[1]), argument, "null");
            assert_fails(View::from_raw_parts(device, start, [2, 2], &[1]), ErrorKind::Shape, "differ in length");
            assert_fails(View::from_raw_parts(device, start, 3, &[isize::MAX]), ErrorKind::Shape, "too large");
            for strides in [[0, 1], [1, 1], [2, -1]] {
                assert_fails(ViewMut::from_raw_parts(device, start.wrapping_add(9), [2, 3], &strides), argument, "overlap");
            }
            if device.is_gpu() {
                assert_fails(View::from_raw_parts(device, [1f32].as_ptr(), 1, &[1]), ErrorKind::DeviceMismatch, "host");
            }
            assert_eq!(View::<f32>::from_raw_parts(device, std::ptr::null(), [0, 3], &[3, 1])?.sum()?, 0.0);
        }
        Ok(())
    }

    fn the_cpu_borrows_slices_and_ndarrays(device: &Device) -> Result<()> {
        let (host, mut out) = (ndarray::array![[1, 2, 3], [4, 5, 6]], Array2::zeros([3, 2]));
        if device.is_gpu() {
            assert_fails(View::from_ndarray(device, host.view()), ErrorKind::DeviceMismatch, "from_slice");
            return Ok(());
        }
        let (x, row) = (View::from_ndarray(device, host.slice(s![..;-1, ..]))?, [10, 20, 30]);
        add::into(&x, View::from_slice(device, &row)?, ViewMut::from_ndarray(device, out.view_mut().reversed_axes())?)?;
        assert_eq!(out, ndarray::array![[14, 11], [25, 22], [36, 33]]);
        assert_fails(Graph::record(device, || add(&x, 1)), ErrorKind::Argument, "only borrowed");
        Ok(())
    }

    fn verify_reports_an_index_error_once(device: &Device) -> Result<()> {
        let table = Array::from_slice(device, &[5, 6])?;
        look_up(&table, 1)?.verify()?;
        let wrong = look_up(&table, 2)?;
        assert_fails(wrong.verify(), ErrorKind::Fault, "index 2");
        wrong.verify()
    }

    fn the_halves_of_a_split_are_written_at_once(device: &Device) -> Result<()> {
        let mut x = Array::from_slice(device, &[1, 2, 0, 3, 4, 0])?.reshape([2, 3])?;
        let (left, right) = x.split_at_mut(1, 2)?;
        add::into(left.slice(s![.., ..1])?, left.slice(s![.., 1..])?, right)?;
        assert_eq!(x.to_vec()?, [1, 2, 3, 3, 4, 7]);
        assert_fails(x.split_at_mut(1, 4), ErrorKind::Shape, "index 4 is past the end of axis 1");
        assert_eq!(x.split_at_mut(0, 2)?.1.shape(), [0, 3]);

        let length = if crate::is_fast(device) { 1 << 24 } else { 100 };
        let mut x = Array::<i32>::zeros(device, 2 * length + 1)?;
        for round in 1..8 {
            let (first, second) = x.view_mut().slice_move(s![1..])?.split_at_mut(0, length)?;
            let fill = |mut half: ViewMut<'_, i32>| crate::take_turn(|| Stream::new(device)?.run(|| half.fill(round)));
            std::thread::scope(|scope| {
                let other = scope.spawn(|| fill(first));
                fill(second).and(other.join().unwrap())
            })?;
            assert_eq!(x.sum()?, 2 * length as i64 * i64::from(round));
        }
        Ok(())
    }

    fn generic_code_passes_sources_on_and_computes(device: &Device) -> Result<()> {
        let x = Array::from_slice(device, &[1.0f32, 2.0, 6.0])?;
        assert_eq!([mean_of_doubles(&x)?, mean_of_doubles(x.t())?], [6.0; 2]);
        Ok(())
    }

    fn a_raw_kernel_takes_optional_arrays(device: &Device) -> Result<()> {
        let (mut x, mut old) = (Array::full(device, 70, 1.0)?, Array::zeros(device, 70)?);
        let (factors, launch) = (Array::full(device, 70, 5.0)?, Launch::covering(x.len(), 32));
        // SAFETY: each array has 70 elements.
        unsafe {
            let (graph, ()) = Graph::record(device, || scale(launch, &mut x, None, None, 70))?;
            graph.replay()?;
            scale(launch, &mut x, Some(&factors), Some(&mut old), 70)?;
            scale(Launch::covering(0, 32), &mut x, None, None, 0)?;
            assert_fails(scale(Launch::covering(usize::MAX, 1), &mut x, None, None, 0), ErrorKind::Launch, "exceeds");
        }
        assert_eq!((x.to_vec()?, old.to_vec()?), (vec![10.0; 70], vec![2.0; 70]));
        Ok(())
    }
}

#[test]
fn a_view_is_reshaped_whenever_ndarray_needs_no_copy() -> Result<()> {
    let device = Device::cpu()?;
    let host = Array3::from_shape_fn((4, 6, 12), |(a, b, c)| (100 * a + 13 * b + c) as i32);
    let (x, mut reshaped) = (Array::from_ndarray(&device, &host)?, 0);
    for seed in 0..6000 {
        let random = &mut Random(seed);
        let cuts = [2, 3, 6].map(|end| {
            random.pick(&[(..).into(), (..end).into(), ndarray::Slice::new(0, None, -2)])
        });
        let cuts = cuts.map(ndarray::SliceInfoElem::from);
        let order = random.pick(&[[0, 1, 2], [0, 1, 2], [2, 0, 1], [1, 2, 0]]);
        let expected = host.view().into_dyn().slice_move(&cuts[..]).permuted_axes(&order[..]);
        let divisor = |random: &mut Random, of: usize| {
            random.pick(&Vec::from_iter((1..=of).filter(|it| of.is_multiple_of(*it))))
        };
        let first = divisor(random, expected.len());
        let second = divisor(random, expected.len() / first);
        let shape = [first, second, expected.len() / first / second];
        let (found, theirs) =
            (x.slice(cuts)?.permute(order)?.reshape(shape), expected.to_shape(shape).unwrap());
        assert!(found.is_ok() || !theirs.is_view(), "{:?} to {shape:?}", expected.strides());
        if let Ok(found) = found {
            assert!(found.to_vec()?.iter().eq(&theirs), "{:?} to {shape:?}", expected.strides());
            reshaped += usize::from(!found.is_contiguous());
        }
    }
    assert!(reshaped > 100, "only {reshaped} strided views were reshaped");
    Ok(())
}
