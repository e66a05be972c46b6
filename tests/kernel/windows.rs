//! Windows, `coordinate` and `x(row, column)`, against loops on the host.

use kernelsmith::prelude::*;
use kernelsmith::{Edge, ErrorKind, Result, f16};
use ndarray::{ArrayD, ArrayViewD, Dimension};

use crate::random::{Random, Window, cases};

/// Kernels that give each neighbour a weight of its own, one for each kind of edge.
macro_rules! weighing {
    ($($name:ident: $edge:ident),+) => {
        elementwise! {$(
            fn $name<T: Number, const A: u32, const B: u32, const C: u32>(
                #[window(radius = [A, B, C], edge = $edge)] u: T, bias: i32, y: &mut i32
            ) {
                "y = bias;
                 for (int a = -int(A); a <= int(A); ++a)
                     for (int b = -int(B); b <= int(B); ++b)
                         for (int c = -int(C); c <= int(C); ++c)
                             y += int(u(a, b, c)) * (100 * a + 10 * b + c + 1);"
            }
        )+}
    };
}
weighing!(clamped: Clamp, wrapped: Wrap, mirrored: Mirror, bordered: Border);

/// What NumPy's `pad` puts at `at`, in the modes `edge`, `wrap`, `symmetric` and `constant`.
fn stand_in(edge: Edge, mut at: isize, length: isize) -> Option<usize> {
    while !(0..length).contains(&at) {
        at = match edge {
            Edge::Clamp => at - at.signum(),
            Edge::Wrap => at - length * at.signum(),
            Edge::Mirror => {
                if at < 0 {
                    -1 - at
                } else {
                    2 * length - 1 - at
                }
            }
            _ => return None,
        };
    }
    Some(at as usize)
}

fn weigh(u: &ArrayViewD<'_, i32>, edge: Edge, radii: [u32; 3]) -> ArrayD<i32> {
    let (first, sides) = (u.ndim() - 3, radii.map(|radius| 2 * radius as usize + 1));
    ArrayD::from_shape_fn(u.shape(), |place| {
        let term = |corner: ndarray::Ix3| {
            let (mut place, mut weight) = (place.clone(), 1);
            for (axis, scale) in [100, 10, 1].into_iter().enumerate() {
                let offset = corner[axis] as isize - radii[axis] as isize;
                let (at, length) = (place[first + axis] as isize, u.shape()[first + axis] as isize);
                place[first + axis] = stand_in(edge, at + offset, length)?;
                weight += scale * offset as i32;
            }
            Some(u[place.slice()] * weight)
        };
        let corners = ndarray::indices(sides).into_iter().map(|(a, b, c)| ndarray::Ix3(a, b, c));
        7 + corners.filter_map(term).sum::<i32>()
    })
}

fn check<T: Number, const A: u32, const B: u32, const C: u32>(
    device: &Device,
    edge: Edge,
    [u, y]: [Window; 2],
    convert: fn(u8) -> T,
) -> Result<()> {
    let label = format!("{edge:?} {:?} {u:?} {y:?}", [A, B, C]);
    let plain = u.clone().fill(device, &mut Random(1), i32::from)?;
    let u = u.fill(device, &mut Random(1), convert)?;
    let mut y = y.fill(device, &mut Random(2), i32::from)?;
    let (view, target) = (u.view()?, y.view_mut()?);
    match edge {
        Edge::Clamp => clamped::<T, A, B, C>(view, 7, target),
        Edge::Wrap => wrapped::<T, A, B, C>(view, 7, target),
        Edge::Mirror => mirrored::<T, A, B, C>(view, 7, target),
        _ => bordered::<T, A, B, C>(view, 7, target),
    }?;
    y.host_view_mut().assign(&weigh(&plain.host_view(), edge, [A, B, C]));
    assert!(y.array.to_vec()? == y.host.as_slice().unwrap(), "{label}");
    Ok(())
}

const EDGES: [Edge; 4] = [Edge::Clamp, Edge::Wrap, Edge::Mirror, Edge::Border];

elementwise! {
    fn shift(#[window(radius = [2])] u: i32, by: i32) -> (y: i32) { "y = u(by) + 100 * u;" }
    fn filter(#[window(radius = [1, 1], edge = Border)] u: f32, weights: &[f32]) -> (y: f32) {
        "for (int r = 0; r < 3; ++r) for (int c = 0; c < 3; ++c) y += weights(r, c) * u(r - 1, c - 1);"
    }
    fn flip(image: &[f32], out: &mut f32) {
        "out = image(coordinate(0), image.shape()[1] - 1 - coordinate(1));"
    }
    fn along(axis: i32, y: &mut i64) { "y = coordinate(axis);" }
    fn pick(table: &[f32], row: i32, column: i32) -> (y: f32) { "y = table(row, column);" }
}

fn fault<T: Element>(array: Array<T>) -> String {
    let error = array.to_vec().map(drop).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Fault);
    error.to_string()
}

on_every_device! {
    fn each_edge_matches_a_padded_array(device: &Device) -> Result<()> {
        for (edge, shape) in EDGES.into_iter().zip([[5, 6, 12], [3, 9, 7], [2, 11, 16], [6, 5, 8]]) {
            check::<i32, 1, 1, 2>(device, edge, [0, 0].map(|_| Window::plain(&shape)), i32::from)?;
        }
        // The window is several times as wide as the array.
        for edge in [Edge::Wrap, Edge::Mirror] {
            check::<u8, 0, 3, 5>(device, edge, [0, 0].map(|_| Window::plain(&[1, 1, 2])), u8::from)?;
        }
        Ok(())
    }

    fn long_runs_of_odd_lengths_and_large_windows_match_too(device: &Device) -> Result<()> {
        let plain = |shape: &[usize]| [0, 0].map(|_| Window::plain(shape));
        check::<i32, 0, 0, 2>(device, Edge::Mirror, plain(&[2, 3, 131]), i32::from)?;
        check::<i16, 0, 0, 3>(device, Edge::Border, plain(&[1, 5, 262]), i16::from)?;
        check::<i32, 2, 2, 3>(device, Edge::Wrap, plain(&[3, 6, 8]), i32::from)
    }

    fn a_turned_input_and_short_axes_match_too(device: &Device) -> Result<()> {
        for (edge, shape) in EDGES.into_iter().zip([[37, 3, 45], [2, 7, 300], [70, 5, 2], [3, 3, 3]]) {
            let (plain, turned) = (|| Window::plain(&shape), || Window::plain(&shape).permuted(&[2, 1, 0]));
            check::<i32, 1, 1, 1>(device, edge, [turned(), plain()], i32::from)?;
            check::<i32, 1, 1, 1>(device, edge, [plain(), turned()], i32::from)?;
        }
        Ok(())
    }

    fn random_views_have_the_right_neighbours(device: &Device) -> Result<()> {
        for seed in cases(device, 6) {
            let random = &mut Random(seed);
            let mut shape = random.shape(4, if crate::is_fast(device) { 60_000 } else { 3000 });
            shape.splice(0..0, vec![1; 3usize.saturating_sub(shape.len())]);
            let (windows, edge) = ([0, 0].map(|_| random.window(&shape)), random.pick(&EDGES));
            match seed % 3 {
                0 => check::<f32, 1, 1, 1>(device, edge, windows, f32::from)?,
                1 => check::<f16, 0, 2, 1>(device, edge, windows, f16::from)?,
                _ => check::<f64, 0, 0, 3>(device, edge, windows, f64::from)?,
            }
        }
        Ok(())
    }

    fn an_offset_is_checked_against_the_radius(device: &Device) -> Result<()> {
        let u = Array::from_slice(device, &[1, 2, 3, 4, 5])?;
        let by = Array::from_slice(device, &[-2, 2, -1, 2, 0])?;
        assert_eq!(shift(&u, &by)?.to_vec()?, [101, 204, 302, 405, 505]);
        let message = fault(shift(&u, -3)?);
        assert!(message.contains("offset -3") && message.contains("`u`, whose radius is 2"), "{message}");
        assert_eq!(shift(Array::<i32>::zeros(device, [3, 0])?, 9)?.shape(), [3, 0]);
        Ok(())
    }

    fn weights_beside_a_window_are_checked(device: &Device) -> Result<()> {
        let mut u = Array::<f32>::zeros(device, [8, 8])?;
        u.slice_mut(s![1, 1])?.fill(1.0)?;
        let weights = Array::from_slice(device, &[1.0f32, 2.0, 3.0, 4.0, 5.0, 6.0, 7.0, 8.0, 9.0])?;
        let square = weights.to_owned()?.reshape([3, 3])?;
        let mut y = Array::zeros(device, [8, 8])?;
        filter::into(&u, square.slice(s![..;-1, ..;-1])?, &mut y)?;
        assert_eq!(y.slice(s![..3, ..3])?.to_vec()?, weights.to_vec()?);
        assert!(fault(filter(&u, square.slice(s![.., ..2])?)?).contains("index 2 is out of range for axis 1"));
        assert!(fault(filter(&u, &weights)?).contains("so 1 and not 2"));
        let error = filter(&weights, &square).unwrap_err();
        assert!(error.to_string().contains("covers 2 axes, and the shape is [9]"), "{error}");
        Ok(())
    }

    fn coordinates_follow_the_logical_order(device: &Device) -> Result<()> {
        let random = &mut Random(5);
        let image = Window::plain(&[70, 90]).permuted(&[1, 0]).fill(device, random, f32::from)?;
        let mut out = Window::plain(&[70, 90]).stepped(0, 70, 1, -1).fill(device, random, f32::from)?;
        flip(image.view()?, out.view_mut()?)?;
        out.host_view_mut().assign(&image.host_view().slice(s![.., ..;-1]));
        assert!(out.array.to_vec()? == out.host.as_slice().unwrap());

        let mut y = Array::<i64>::zeros(device, [2, 1, 3])?;
        along(Array::from_slice(device, &[0, 1, 2])?, &mut y)?;
        assert_eq!(y.to_vec()?, [0, 0, 2, 1, 0, 2]);
        along(3, &mut y)?;
        assert!(fault(y).contains("axis 3 is out of range for `coordinate`"));
        Ok(())
    }

    fn each_axis_of_a_whole_array_is_checked(device: &Device) -> Result<()> {
        let table = Array::from_slice(device, &[0.0f32, 1.0, 2.0, 3.0, 4.0, 5.0])?.reshape([2, 3])?;
        let one = Array::from_slice(device, &[1])?;
        assert_eq!(pick(&table, &one, 2)?.to_vec()?, [5.0]);
        assert!(fault(pick(&table, &one, -1)?).contains("index -1 is out of range for axis 1 of `table`"));
        assert!(fault(pick(&table, 2, &one)?).contains("axis 0 of `table`, whose length is 2"));
        assert!(fault(pick(table.slice(s![0, ..])?, 0, &one)?).contains("one index for each axis"));
        Ok(())
    }
}

#[test]
fn coordinate_yields_to_the_users_own_name() -> Result<()> {
    elementwise! {
        #[preamble = "__device__ int coordinate(int x) { return 2 * x; }"]
        fn function(x: i32) -> (y: i32) { "y = coordinate(x);" }
        fn lambda(x: i32) -> (y: i32) { "auto coordinate = [](int x) { return 2 * x; }; y = coordinate(x);" }
        fn variable(x: i32) -> (y: i32) { "int coordinate(2 * x); y = coordinate;" }
    }
    let x = Array::from_slice(&Device::cpu()?, &[4])?;
    for y in [function(&x)?, lambda(&x)?, variable(&x)?] {
        assert_eq!(y.to_vec()?, [8]);
    }
    Ok(())
}
