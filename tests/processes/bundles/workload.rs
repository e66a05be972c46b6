//! An application that uses much of the library, and checks each answer against the host's.

use kernelsmith::ndarray::{Array2, ArrayView2, Axis};
use kernelsmith::prelude::*;
use kernelsmith::selection::Selector;
use kernelsmith::{Module, PermutationTest, Random, Result, View};

#[derive(Clone, Copy, Debug, PartialEq, Element)]
#[repr(C)]
struct Pair {
    value: i32,
    place: i32,
}

elementwise! {
    fn tag(x: i32, step: i32, table: &[i32]) -> (y: Pair) { "y = {x * step + table[i], int(i)};" }
    fn rise(#[window(radius = [1, 0], edge = Border)] x: i32) -> (y: i32) { "y = x - x(-1, 0);" }
}

rowwise! {
    fn above_least(x: i32) -> (y: i32) { "y = x - row_min(x);" }
}

reduction! {
    #[preamble = "struct Span { int low, high; };"]
    fn spread(x: i32) -> i32 {
        state: "Span", map: "Span{x, x}", reduce: "Span{min(a.low, b.low), max(a.high, b.high)}",
        identity: "Span{1 << 30, 0}", finish: "a.high - a.low"
    }
}

scan! {
    fn highest(x: i32) -> i32 { map: "x", reduce: "max(a, b)", identity: "0" }
}

raw_kernel! {
    #[file = "counter.cu"]
    unsafe fn advance<const STEP: i32>(times: i32);

    #[file = "counter.cu"]
    unsafe fn report(out: &mut [f32]);

    /// No CPU can run this, so it is only named.
    unsafe fn last_lane(out: &mut [u32]) {
        r#"unsigned lane; asm("mov.u32 %0, %%laneid;" : "=r"(lane)); atomicMax(out, lane);"#
    }
}

/// The data of one run.
#[derive(Clone, Copy, Debug)]
pub struct Case {
    pub shape: [usize; 2],
    /// The values are below this.
    pub limit: usize,
    pub is_transposed: bool,
}

pub type Part = fn(View<'_, i32>, ArrayView2<'_, i32>, Case) -> Result<()>;

pub const ALL: [Part; 11] =
    [maps, folds, sources, methods, expressions, counts, sorts, ranks, keys, shuffles, selections];

/// Runs the parts side by side.
pub fn run(device: &Device, parts: &[Part], case: Case) -> Result<()> {
    let value = |(row, column)| ((row * case.shape[1] + column) * 7919 % case.limit) as i32;
    let host = Array2::from_shape_fn(case.shape, value);
    let x = Array::from_slice(device, host.as_slice().unwrap())?.reshape(case.shape)?;
    let view = || if case.is_transposed { (x.t(), host.t()) } else { (x.view(), host.view()) };
    std::thread::scope(|scope| {
        let start =
            |&part: &Part| scope.spawn(move || crate::take_turn(|| part(view().0, view().1, case)));
        let threads: Vec<_> = parts.iter().map(start).collect();
        threads.into_iter().try_for_each(|thread| thread.join().unwrap())
    })
}

pub fn maps(x: View<i32>, host: ArrayView2<i32>, _: Case) -> Result<()> {
    let expected = host.iter().zip(0..).map(|(x, place)| Pair { value: 4 * x, place });
    assert!(tag(&x, 3, &x)?.to_vec()?.into_iter().eq(expected));
    let mut summed = rise(&x)?.to_ndarray()?;
    summed.accumulate_axis_inplace(Axis(0), |before, x| *x += before);
    assert_eq!(summed, host.into_dyn());
    Ok(())
}

fn folds(x: View<i32>, host: ArrayView2<i32>, _: Case) -> Result<()> {
    for axis in 0..2 {
        let fold = |start, pick: fn(i32, i32) -> i32| {
            host.fold_axis(Axis(axis), start, |a, b| pick(*a, *b))
        };
        let expected = fold(0, i32::max) - fold(i32::MAX, i32::min);
        assert_eq!(spread::along(&[axis], &x)?.to_vec()?, expected.to_vec());
        let expected = &host - fold(i32::MAX, i32::min).insert_axis(Axis(axis));
        assert!(above_least::along(&[axis], &x)?.to_vec()?.iter().eq(&expected));
        let mut expected = host.to_owned();
        expected.accumulate_axis_inplace(Axis(axis), |before, x| *x = *before.max(x));
        assert!(highest::along(axis, &x)?.to_vec()?.iter().eq(&expected));
    }
    Ok(())
}

/// The kernels that share variables come in another order for a transposed case.
pub fn sources(x: View<i32>, _: ArrayView2<i32>, case: Case) -> Result<()> {
    let device = x.device();
    let (one, mut out) = (Launch::new(1, 1).on(device), Array::zeros(device, 1)?);
    let steps = [advance::<1>, advance::<10>];
    let [first, second] = if case.is_transposed { [steps[1], steps[0]] } else { steps };
    // SAFETY: each kernel touches only the variables, and the one element of its array.
    unsafe {
        first(one, 0)?;
        report::kernel().set_variable(device, "count", &[0])?;
        report::kernel().set_variable(device, "scale", &[0.5f32])?;
        first(one, 2).and(second(one, 2)).and(report(one, &mut out))?;
        assert_eq!(out.to_vec()?, [11.0]);
        Module::new("__global__ void halve(float* x) { *x /= 2; }").launch(
            "halve",
            one,
            (&mut out,),
        )?;
        assert_eq!(out.to_vec()?, [5.5]);

        last_lane::kernel().add_to_bundle()?;
        if device.is_gpu() {
            let mut lane = Array::zeros(device, 1)?;
            last_lane(Launch::new(1, 32), &mut lane)?;
            assert_eq!(lane.to_vec()?, [31]);
        }
    }
    Ok(())
}

fn methods(x: View<i32>, host: ArrayView2<i32>, _: Case) -> Result<()> {
    let wide = host.mapv(i64::from);
    assert_eq!(x.sum()?, wide.sum());
    assert_eq!(x.sum_axis(0)?.to_vec()?, wide.sum_axis(Axis(0)).to_vec());
    let largest = host.iter().max();
    assert_eq!(Some(x.argmax()?), host.iter().position(|x| Some(x) == largest));
    assert!(x.to_vec()?.iter().eq(&host));
    Ok(())
}

fn expressions(x: View<i32>, host: ArrayView2<i32>, _: Case) -> Result<()> {
    assert!((&x * 2 + 1).eval()?.to_vec()?.iter().eq(&(&host * 2 + 1)));
    assert_eq!((&x - 1).sum()?, host.mapv(|x| i64::from(x) - 1).sum());
    let totals = host.iter().scan(0, |sum, &x| Some(*sum + i64::from(x)).inspect(|it| *sum = *it));
    assert!(kernelsmith::cumsum(&x)?.to_vec()?.into_iter().eq(totals));
    Ok(())
}

fn counts(x: View<i32>, host: ArrayView2<i32>, Case { limit, .. }: Case) -> Result<()> {
    let mut expected = vec![0; limit];
    host.iter().for_each(|&x| expected[x as usize] += 1);
    assert!(kernelsmith::bincount(&x, limit)?.to_vec()? == expected);
    assert!(kernelsmith::histogram(&x, limit, -0.5..=limit as f64 - 0.5)?.to_vec()? == expected);
    Ok(())
}

fn sorts(x: View<i32>, host: ArrayView2<i32>, _: Case) -> Result<()> {
    let mut expected: Vec<i32> = host.iter().copied().collect();
    expected.sort();
    assert!(kernelsmith::sort(x.to_owned()?.reshape(x.len())?)?.to_vec()? == expected);
    let ends = kernelsmith::quantile(&x, &[0.0, 1.0])?.to_vec()?;
    assert_eq!(ends, [expected[0], expected[x.len() - 1]].map(f64::from));
    Ok(())
}

fn ranks(x: View<i32>, host: ArrayView2<i32>, _: Case) -> Result<()> {
    let best = host.rows().into_iter().flat_map(|row| {
        let mut row = row.to_vec();
        row.sort_by(|a, b| b.cmp(a));
        row.into_iter().take(2)
    });
    assert!(kernelsmith::top_k(&x, 2)?.0.to_vec()?.into_iter().eq(best));
    Ok(())
}

fn keys(x: View<i32>, host: ArrayView2<i32>, Case { limit, .. }: Case) -> Result<()> {
    let (device, rows) = (x.device(), host.nrows());
    let keys = Array::from_slice(device, &Vec::from_iter((0..rows).map(|row| u8::from(row > 0))))?;
    let ranges = |rows: ArrayView2<i32>| {
        rows.map_axis(Axis(0), |line| line.iter().max().unwrap() - line.iter().min().unwrap())
    };
    let (first, rest) = host.split_at(Axis(0), 1);
    let expected = ranges(first).into_iter().chain(ranges(rest));
    assert!(spread::by_key(&keys, 2, &x)?.to_vec()?.into_iter().eq(expected));
    assert!(x.gather(&keys, 0)?.slice(s![-1])?.to_vec()?.iter().eq(host.row(1)));

    let (mut counts, mut expected) = (Array::zeros(device, limit)?, vec![0.0; limit]);
    kernelsmith::scatter_add(&mut counts, &x, Array::full(device, x.shape(), 1.0f32)?, 0)?;
    host.iter().for_each(|&x| expected[x as usize] += 1.0);
    assert!(counts.to_vec()? == expected);
    Ok(())
}

fn shuffles(x: View<i32>, host: ArrayView2<i32>, _: Case) -> Result<()> {
    let order = kernelsmith::permutation(x.device(), host.nrows(), 5)?.to_vec()?;
    let expected = host.select(Axis(0), &Vec::from_iter(order.iter().map(|&at| at as usize)));
    assert!(kernelsmith::shuffled(&x, 5)?.to_vec()?.iter().eq(&expected));
    let draws = Random::new(x.device(), 1).uniform::<f32>(x.len(), 2.0..3.0)?.to_vec()?;
    assert!(draws.iter().all(|draw| (2.0..3.0).contains(draw)));
    Ok(())
}

/// With a small limit the target is the first feature. Otherwise it takes three to tell it.
fn selections(x: View<i32>, _: ArrayView2<i32>, Case { limit, .. }: Case) -> Result<()> {
    let (device, rows, needed) = (x.device(), 1024, if limit < 100 { 1 } else { 3 });
    let codes = (0..4).flat_map(|bit| (0..rows).map(move |row| (row >> bit & 1) as u8));
    let features = Array::from_slice(device, &Vec::from_iter(codes))?.reshape([4, rows])?;
    let target = Vec::from_iter((0..rows).map(|row| (row % (1 << needed)) as u8));
    let target = Array::from_slice(device, &target)?;
    let mut found = Selector::new().run(&features, &[2; 4], &target, 1 << needed)?.features();
    found.sort();
    assert_eq!(found, Vec::from_iter(0..needed));
    let classes = [limit.min(300); 4];
    let tests = PermutationTest::new(99).run(&features, &classes, &target, 1 << needed)?;
    assert_eq!([tests[0].p_value, tests[3].p_value], [0.01, 1.0]);
    Ok(())
}
