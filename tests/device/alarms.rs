//! An index error belongs to the data that was computed from it.

use std::collections::BTreeSet;

use kernelsmith::prelude::*;
use kernelsmith::{
    ErrorKind, Graph, Pinned, Result, Sampling, Stream, Texture, argsort, bincount, concatenate,
    cumsum, histogram, searchsorted, shuffled, sort,
};

use crate::draws::Draws;

const LEN: usize = 8;

elementwise! {
    fn look_up(table: &[i32], at: i32) -> (y: i32) { "y = table[at];" }
    fn wrap<T: Number>(x: T) -> (y: i32) { "y = (long long)x & 7;" }
    fn add_to(x: i32, total: &mut i32) { "total = (total + x) & 7;" }
    fn overwrite(x: i32, out: &mut i32) { "int next = x + 1; out = next & 7;" }
    fn sample(line: &Texture<i32>, x: i32) -> (y: i32) { "y = tex1D<int>(line, x + 0.5f);" }
    fn length_of(table: &[i32], axis: i32) -> (y: i64) { "y = table.shape()[axis];" }
}

reduction! {
    fn total_at(table: &[i32], at: i32) -> i32 { map: "table[at]", reduce: "a + b", identity: "0" }
}

scan! {
    fn running_at(table: &[i32], at: i32) -> i32 { map: "table[at]", reduce: "a + b", identity: "0" }
}

raw_kernel! {
    unsafe fn add_small(x: &[i32], total: &mut [i32], alarm: &mut [u64]) {
        r#"
        int value = x[threadIdx.x];
        if (value > 7) ks::raise(alarm, value);
        total[threadIdx.x] = (total[threadIdx.x] + value) & 7;
        "#
    }
}

/// Indices into [`LEN`] elements. They are distinct if `last` is 0.
fn indices(device: &Device, last: i32) -> Result<Array<i32>> {
    Array::from_slice(device, &[3, 1, 4, 7, 5, 2, 6, last])
}

#[track_caller]
fn assert_fails_once(x: &Array<i32>, index: i32) {
    let error = x.to_vec().unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Fault);
    assert!(error.to_string().contains(&format!("index {index} ")), "{error}");
    x.to_vec().unwrap();
}

/// An array of values below 8, and what a read-back of it must do.
struct Tracked {
    array: Array<i32>,
    /// The bad indices that it was computed from. No two operations have the same.
    bad: BTreeSet<i32>,
    /// Unknown if it has met an error again that it has already reported.
    fails: Option<bool>,
}

impl Tracked {
    fn new(array: Array<i32>, bad: BTreeSet<i32>) -> Self {
        Self { array, fails: Some(!bad.is_empty()), bad }
    }

    fn absorb(&mut self, bad: BTreeSet<i32>) {
        if !bad.is_subset(&self.bad) {
            self.fails = Some(true);
        } else if !bad.is_empty() && self.fails == Some(false) {
            self.fails = None;
        }
        self.bad.extend(bad);
    }

    fn read(&mut self, way: usize) -> Result<()> {
        let (x, device) = (&self.array, self.array.device());
        let read = || match way {
            0 => x.to_vec().map(drop),
            1 => x.slice(s![..;-3])?.to_vec().map(drop),
            2 => x.sum().map(drop),
            3 => x.slice(s![..;-1])?.start_download(Pinned::zeros(device, LEN)?)?.wait().map(drop),
            4 => x
                .to_device(&if device.is_gpu() { Device::cpu()? } else { other_cpu(device)? })
                .map(drop),
            _ => x.synchronize(),
        };
        let outcome = read();
        assert_eq!(self.fails.unwrap_or(outcome.is_err()), outcome.is_err(), "{way}: {outcome:?}");
        if let Err(error) = outcome {
            let text = error.to_string();
            assert!(self.bad.iter().any(|index| text.contains(&format!(" {index}"))), "{text}");
        }
        self.fails = Some(false);
        read()
    }
}

fn other_cpu(device: &Device) -> Result<Device> {
    if *device == Device::cpu()? { Device::checked() } else { Device::cpu() }
}

/// The operations below this use `x` and `at`, and check `at`. The others use `x` and `y`.
const INDEXING: usize = 5;
const OPERATIONS: usize = INDEXING + 10;

fn compute(
    operation: usize,
    x: &Array<i32>,
    y: &Array<i32>,
    at: &Array<i32>,
) -> Result<Array<i32>> {
    let column = || y.view().reshape([LEN, 1]);
    match operation {
        0 => look_up(x, at),
        1 => x.gather(at, 0),
        2 => wrap::<i32>(running_at(x, at)?),
        3 => wrap::<i32>(total_at::along(&[1], x, at.view().reshape([LEN, 1])?)?),
        4 => look_up(x, wrap::<u64>(bincount(at, LEN)?)?),
        5 => wrap::<i32>((x + y.slice(s![..;-1])?).eval()?),
        6 => x.gather(y, 0),
        7 => sort(x)?.gather(argsort(y)?, 0),
        8 => wrap::<i64>(cumsum((x * y).eval()?)?),
        9 => wrap::<i64>((x * column()?).sum_axis(0)?),
        10 => {
            let (row, square) = (x.cast::<f32>().eval()?, (y * column()?).cast::<f32>().eval()?);
            wrap::<f32>(row.matmul(&square)?)
        }
        11 => concatenate(&[x.slice(s![..3])?, y.slice(s![3..])?], 0),
        12 => wrap::<u64>(searchsorted(sort(x)?, y, kernelsmith::Side::Left)?),
        13 => look_up(shuffled(x, 1)?, wrap::<u64>(histogram(y, LEN, 0..=8)?)?),
        _ => sample(&Texture::new(x, Sampling::nearest())?, y),
    }
}

/// A graph of two operations, with the arrays that it reads and writes.
struct Recorded {
    graph: Graph,
    operations: [usize; 2],
    inputs: [Array<i32>; 3],
    outputs: [Array<i32>; 2],
}

struct Program {
    draws: Draws,
    arrays: Vec<Tracked>,
    recorded: Option<Recorded>,
    last_index: i32,
}

impl Program {
    fn step(&mut self, device: &Device) -> Result<()> {
        let [x, y, to] = [(); 3].map(|()| self.draws.below(self.arrays.len()));
        self.last_index += 1;
        let index = (self.draws.below(5) == 0).then_some(self.last_index);
        let at = indices(device, index.unwrap_or(0))?;
        let causes = |arrays: &[Tracked], operation: usize| -> BTreeSet<i32> {
            let mut bad = arrays[x].bad.clone();
            if operation < INDEXING {
                bad.extend(index)
            } else {
                bad.extend(&arrays[y].bad)
            }
            bad
        };
        let (first, second) = (self.arrays[x].array.to_owned()?, self.arrays[y].array.to_owned()?);
        let inherited = self.arrays[x].bad.clone();
        let with_index = causes(&self.arrays, 0);
        let target = &mut self.arrays[to];
        match self.draws.below(20) {
            0 => add_to(&first, &mut target.array).map(|()| target.absorb(inherited)),
            1 => target.array.scatter(&at, &first, 0).map(|()| target.absorb(with_index)),
            2 => {
                let alarm = device.alarm("found {}")?;
                // SAFETY: there is one thread for each element.
                unsafe { add_small(Launch::new(1, LEN as u32), &at, &mut target.array, alarm) }
                    .map(|()| target.absorb(index.into_iter().collect()))
            }
            3 => target.array.slice_mut(s![..4])?.fill(1),
            way @ 4..=8 => {
                let array = &mut target.array;
                let bad = match way {
                    4 => array.copy_from_slice(&[2; LEN]).map(|()| BTreeSet::new()),
                    5 => array.fill(5).map(|()| BTreeSet::new()),
                    6 => array.start_upload(Pinned::zeros(device, LEN)?).map(|_| BTreeSet::new()),
                    7 => overwrite(&first, array).map(|()| inherited),
                    _ => (&first * 1).eval_into(array).map(|()| inherited),
                }?;
                (target.fails, target.bad) = (Some(!bad.is_empty()), bad);
                Ok(())
            }
            9..=11 => target.read(self.draws.below(6)),
            12 => self.record(device),
            13 | 14 => {
                let Some(Recorded { graph, operations, inputs, outputs }) = &mut self.recorded
                else {
                    return Ok(());
                };
                inputs
                    .iter_mut()
                    .zip([first, second, at])
                    .try_for_each(|(to, from)| to.assign(from))?;
                graph.replay()?;
                let which = self.draws.below(2);
                let bad = causes(&self.arrays, operations[which]);
                self.arrays[to] = Tracked::new(outputs[which].to_owned()?, bad);
                Ok(())
            }
            _ => {
                let operation = self.draws.below(OPERATIONS);
                let result = compute(operation, &self.arrays[x].array, &self.arrays[y].array, &at)?;
                self.arrays[to] = Tracked::new(result, causes(&self.arrays, operation));
                Ok(())
            }
        }
    }

    fn record(&mut self, device: &Device) -> Result<()> {
        // The last operation makes a texture, which a graph cannot do.
        let operations = [(); 2].map(|()| self.draws.below(OPERATIONS - 1));
        let inputs = [indices(device, 0)?, indices(device, 0)?, indices(device, 0)?];
        let run = |which: usize| compute(operations[which], &inputs[0], &inputs[1], &inputs[2]);
        let (mut graph, outputs) = Graph::record(device, || Ok([run(0)?, run(1)?]))?;
        if self.draws.below(2) == 0 {
            graph = Graph::record(device, || graph.replay().and_then(|()| graph.replay()))?.0;
        }
        self.recorded = Some(Recorded { graph, operations, inputs, outputs });
        Ok(())
    }
}

/// Runs each step on one of three streams or on none, and some on a new thread.
fn run_program(device: &Device, seed: u64, steps: usize) -> Result<()> {
    let streams = (0..3).map(|_| Stream::new(device)).collect::<Result<Vec<_>>>()?;
    let fresh = |_| Ok(Tracked::new(indices(device, 0)?, BTreeSet::new()));
    let arrays = (0..6).map(fresh).collect::<Result<_>>()?;
    let mut program = Program { draws: Draws(seed), arrays, recorded: None, last_index: 1000 };
    for _ in 0..steps {
        let (stream, moves) = (streams.get(program.draws.below(4)), program.draws.below(3) == 0);
        let mut step = || {
            crate::take_turn(|| match stream {
                Some(stream) => stream.run(|| program.step(device)),
                None => program.step(device),
            })
        };
        if moves { std::thread::scope(|scope| scope.spawn(step).join().unwrap()) } else { step() }?;
    }
    program.arrays.iter_mut().try_for_each(|tracked| tracked.read(0))
}

on_every_device! {
    fn exactly_the_spoiled_arrays_fail_in_random_programs(device: &Device) -> Result<()> {
        let steps = if crate::is_under_racecheck() { 100 } else { 1500 };
        std::thread::scope(|scope| {
            let programs = [1, 2, 3].map(|seed| scope.spawn(move || run_program(device, seed, steps)));
            programs.into_iter().try_for_each(|program| program.join().unwrap())
        })
    }

    fn exactly_the_bad_requests_of_a_service_fail(device: &Device) -> Result<()> {
        let table = std::sync::Arc::new(Array::arange(device, 100, 200, 1)?);
        let index = |request: i32| if request % 20 == 7 { 1000 + request } else { request % 100 };
        let threads = if crate::is_under_racecheck() { 1 } else { 4 };
        let runtime = tokio::runtime::Builder::new_multi_thread().worker_threads(threads).build().unwrap();
        let serve = |request| {
            let table = table.clone();
            runtime.spawn(async move {
                let found = look_up(&*table, Array::full(table.device(), 1, index(request))?)?;
                tokio::task::yield_now().await;
                let next = (&found + 1).eval()?;
                tokio::task::yield_now().await;
                next.to_vec()
            })
        };
        let replies: Vec<_> = (0..400).map(serve).collect();
        for (index, reply) in (0..400).map(index).zip(replies) {
            match runtime.block_on(reply).unwrap() {
                Ok(values) => assert_eq!(values, [101 + index]),
                Err(error) => assert!(error.to_string().contains(&format!("index {index} ")), "{error}"),
            }
        }
        Ok(())
    }

    fn an_error_stays_with_its_array(device: &Device) -> Result<()> {
        let table = indices(device, 0)?;
        let (bad, good) = (look_up(&table, indices(device, 99)?)?, look_up(&table, indices(device, 1)?)?);
        assert_eq!(good.to_vec()?, [7, 1, 5, 0, 2, 4, 6, 1]);
        assert_fails_once(&bad, 99);
        device.synchronize()?;
        // What is computed from it later has made-up values too.
        assert_fails_once(&bad.to_owned()?, 99);
        assert_eq!(total_at(&table, indices(device, 98)?).unwrap_err().kind(), ErrorKind::Fault);
        device.synchronize()
    }

    fn an_error_follows_its_array_to_another_thread(device: &Device) -> Result<()> {
        let x = Array::from_slice(device, &[1, 2, 3])?;
        let work = || x.gather(Array::from_slice(device, &[0, 7])?, 0);
        let y = std::thread::scope(|scope| scope.spawn(work).join().unwrap())?;
        assert_fails_once(&y.gather(Array::from_slice(device, &[1, 0])?, 0)?, 7);
        assert!(histogram(&y, 4, 0..=4)?.to_vec().unwrap_err().to_string().contains("index 7"));
        device.synchronize()
    }

    fn synchronize_tells_the_launching_thread_once(device: &Device) -> Result<()> {
        let table = indices(device, 0)?;
        let bad = look_up(&table, indices(device, 50)?)?;
        std::thread::scope(|scope| {
            let elsewhere = || device.synchronize().map(|()| assert_fails_once(&bad, 50));
            scope.spawn(elsewhere).join().unwrap()
        })?;
        assert!(device.synchronize().unwrap_err().to_string().contains("index 50 "));
        device.synchronize()?;

        let bad = look_up(&table, indices(device, 51)?)?;
        assert!(device.synchronize().is_err());
        assert_fails_once(&bad, 51);
        Ok(())
    }

    fn an_error_outlasts_thousands_of_launches(device: &Device) -> Result<()> {
        let table = indices(device, 0)?;
        let idle = look_up(&table, indices(device, 60)?)?;
        let (mut good, mut bad) = (table.to_owned()?, look_up(&table, indices(device, 61)?)?);
        for _ in 0..if crate::is_under_racecheck() { 70 } else { 1500 } {
            (good, bad) = (look_up(&table, &good)?, look_up(&table, &bad)?);
        }
        good.to_vec()?;
        assert_fails_once(&bad, 61);
        assert!(device.synchronize().unwrap_err().to_string().contains("index 60 "));
        assert_fails_once(&idle, 60);
        Ok(())
    }

    fn replays_in_flight_are_told_apart(device: &Device) -> Result<()> {
        let (table, mut at) = (indices(device, 0)?, indices(device, 0)?);
        // More launches than a page has alarms, and only the last sees `at`.
        let (graph, (chained, last)) = Graph::record(device, || {
            let chained = (0..70).try_fold(table.to_owned()?, |x, _| look_up(&table, x))?;
            Ok((chained.to_owned()?, look_up(chained, &at)?))
        })?;
        let mut replay = |index| {
            at.assign(indices(device, index)?)?;
            graph.replay().and_then(|()| last.to_owned())
        };
        let results = [replay(20)?, replay(1)?, replay(21)?, replay(2)?];
        [&results[3], &results[1], &last, &chained].iter().try_for_each(|good| good.synchronize())?;
        assert_fails_once(&results[2], 21);
        assert_fails_once(&results[0], 20);
        device.synchronize()
    }

    fn a_product_replaces_its_output_unless_it_keeps_it(device: &Device) -> Result<()> {
        let spoiled = || look_up(indices(device, 0)?, indices(device, 9)?)?.cast::<f32>().eval();
        let (ones, eye) = (Array::full(device, LEN, 1.0)?, Array::eye(device, LEN)?);
        for keep in [0.0, 1.0] {
            let mut out = spoiled()?;
            kernelsmith::Matmul::new().keep(keep).run(&ones, &eye, &mut out)?;
            assert_eq!(out.to_vec().is_ok(), keep == 0.0);
        }
        Ok(())
    }

    fn one_alarm_serves_many_launches(device: &Device) -> Result<()> {
        let mut alarm = device.alarm("index {} is too large")?;
        let mut run = |last| {
            let mut total = indices(device, 0)?;
            // SAFETY: there is one thread for each element.
            unsafe { add_small(Launch::new(1, LEN as u32), indices(device, last)?, &mut total, &mut alarm) }
                .map(|()| total)
        };
        let (bad, good) = (run(8)?, run(7)?);
        good.to_vec().map(|_| assert_fails_once(&bad, 8))
    }

    fn lent_slices_hear_only_of_their_own_errors(device: &Device) -> Result<()> {
        let (table, mut first, mut second) = (indices(device, 0)?, [0; LEN], [0; LEN]);
        let _other = look_up(&table, indices(device, 30)?)?;
        let mut run = |last| {
            device.with_copies((&mut first[..], &mut second[..]), |(first, second)| {
                add_to(1, first).and_then(|()| second.assign(look_up(&table, indices(device, last)?)?))
            })
        };
        run(0)?;
        assert!(run(31).unwrap_err().to_string().contains("index 31 "));
        assert_eq!(first, [1; LEN]);
        Ok(())
    }

    fn an_absent_axis_is_an_index_error(device: &Device) -> Result<()> {
        let table = Array::zeros(device, [2, 3])?;
        assert_eq!(length_of(&table, Array::from_slice(device, &[1, 0])?)?.to_vec()?, [3, 2]);
        for axis in [2, 8, -1, i32::MAX] {
            let error = length_of(&table, Array::full(device, 1, axis)?)?.to_vec().unwrap_err();
            let expected = format!("length_of: axis {axis} is out of range for `table`, whose `ndim()` is 2");
            assert_eq!(error.to_string(), expected);
        }
        Ok(())
    }
}
