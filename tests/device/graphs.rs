//! Recording and replaying.

use kernelsmith::prelude::*;
use kernelsmith::{ErrorKind, Event, Graph, Result, Stream, argsort, cumsum, extract, sort};

elementwise! {
    fn affine(a: i64, x: i64, b: i64) -> (y: i64) { "y = a * x + b;" }
    fn add_to(x: i64, total: &mut i64) { "total += x;" }
    fn pick(table: &[i64], at: i64) -> (y: i64) { "y = table[at];" }
    fn compiled_in_a_recording(x: i64) -> (y: i64) { "y = x ^ 5;" }
}

raw_kernel! {
    unsafe fn mix(small: u8, x: &mut [i64], large: i64, middle: i16) {
        "x[threadIdx.x] += small + large * middle;"
    }

    #[source = "__device__ long long step;
                __global__ void advance(long long* x) { *x += step; }
                __global__ void set_step(long long* x) { step = *x; }"]
    unsafe fn advance(x: &mut [i64]);

    #[source = "__device__ long long step;
                __global__ void advance(long long* x) { *x += step; }
                __global__ void set_step(long long* x) { step = *x; }"]
    unsafe fn set_step(x: &[i64]);
}

on_every_device! {
    fn a_graph_runs_only_when_replayed_and_sees_new_input(device: &Device) -> Result<()> {
        let mut x = Array::from_slice(device, &[1i64, 2, 3])?;
        let mut total = Array::<i64>::zeros(device, 3)?;
        let (graph, last) = Graph::record(device, || {
            let y = compiled_in_a_recording(affine(3, affine(2, &x, 1)?, 0)?)?;
            add_to(&y, &mut total)?;
            // SAFETY: there is one thread for each element.
            unsafe { mix(Launch::new(1, 3), 7, &mut total, 1 << 40, -3) }.map(|()| y)
        })?;
        assert_eq!((total.to_vec()?, last.to_vec()?), (vec![0; 3], vec![0; 3]));
        let mut expected = [0; 3];
        for input in [[1, 2, 3], [-4, 50, 600]] {
            x.copy_from_slice(&input)?;
            graph.replay()?;
            let y = input.map(|x| (3 * (2 * x + 1)) ^ 5);
            expected = std::array::from_fn(|at| expected[at] + y[at] + 7 - (3 << 40));
            assert_eq!((total.to_vec()?, last.to_vec()?), (expected.to_vec(), y.to_vec()));
        }
        Ok(())
    }

    fn a_graph_holds_clears_uploads_reductions_and_scans(device: &Device) -> Result<()> {
        const LEN: i64 = 70_001;
        let mut x = Array::<i64>::zeros(device, LEN as usize)?;
        let (graph, (sum, running, fresh)) = Graph::record(device, || {
            let mut fresh = Array::<i64>::zeros(device, 2)?;
            add_to(Array::from_slice(device, &[10, 20])?, &mut fresh)?;
            Ok((x.sum_axis(0)?, cumsum(&x)?, fresh))
        })?;
        for value in [3, -8] {
            x.fill(value)?;
            graph.replay()?;
            assert_eq!(sum.to_vec()?, [value * LEN]);
            assert!(running.to_vec()?.into_iter().eq((1..=LEN).map(|count| count * value)));
            assert_eq!(fresh.to_vec()?, [10, 20]);
        }
        Ok(())
    }

    fn a_graph_keeps_what_the_program_has_dropped(device: &Device) -> Result<()> {
        let x = Array::full(device, 333, 4i64)?;
        let (graph, y) = Graph::record(device, || affine(2, affine(1, &x, 1)?, 0))?;
        drop(x);
        let others = (0..4).map(|_| Array::full(device, 333, -1i64)).collect::<Result<Vec<_>>>()?;
        graph.replay()?;
        drop(graph);
        // Neither drop leaves an error behind for the next allocation.
        assert_eq!(Array::<i64>::zeros(device, 333)?.to_vec()?, [0; 333]);
        assert_eq!(y.to_vec()?, [10; 333]);
        for other in others {
            assert_eq!(other.to_vec()?, [-1; 333]);
        }
        Ok(())
    }

    fn waiting_in_a_recording_is_refused(device: &Device) -> Result<()> {
        let (x, stream) = (Array::full(device, 3, 1i64)?, Stream::new(device)?);
        let waits: [&dyn Fn() -> Result<()>; 5] = [
            &|| x.to_vec().map(drop),
            &|| x.sum().map(drop),
            &|| device.synchronize(),
            &|| stream.synchronize(),
            &|| Event::record(device).map(drop),
        ];
        for wait in waits {
            let error = Graph::record(device, wait).unwrap_err();
            assert_eq!(error.kind(), ErrorKind::Argument);
            assert!(error.to_string().contains("while a graph is being recorded"), "{error}");
            wait()?;
        }
        Ok(())
    }

    fn graphs_nest_and_may_be_empty(device: &Device) -> Result<()> {
        Graph::record(device, || Ok(()))?.0.replay()?;
        let mut total = Array::<i64>::zeros(device, 1)?;
        let (inner, ()) = Graph::record(device, || add_to(1, &mut total))?;
        let (outer, ()) = Graph::record(device, || (0..5).try_for_each(|_| inner.replay()))?;
        drop(inner);
        outer.replay()?;
        outer.replay()?;
        assert_eq!(total.to_vec()?, [10]);
        Ok(())
    }

    fn replays_from_many_threads_and_streams_lose_no_update(device: &Device) -> Result<()> {
        let mut total = Array::<i64>::zeros(device, 5000)?;
        let (graph, ()) = Graph::record(device, || add_to(affine(0, &total, 1)?, &mut total))?;
        let replay = || Stream::new(device)?.run(|| (0..10).try_for_each(|_| graph.replay()));
        std::thread::scope(|scope| {
            let threads: Vec<_> = (0..3).map(|_| scope.spawn(|| crate::take_turn(replay))).collect();
            for _ in 0..10 {
                let seen = crate::take_turn(|| add_to(100, &mut total).and_then(|()| total.to_vec()))?;
                assert!(seen.iter().all(|&value| value == seen[0]), "a replay was seen half done");
            }
            threads.into_iter().try_for_each(|thread| thread.join().unwrap())
        })?;
        assert_eq!(total.to_vec()?, [1030; 5000]);
        Ok(())
    }

    fn a_replay_cannot_come_between_the_passes_of_an_algorithm(device: &Device) -> Result<()> {
        let rising = Array::arange(device, 1u16, 3001, 1)?;
        let (mut x, mut mask) = (rising.to_owned()?, Array::full(device, 3000, true)?);
        assert!(!x.may_change());
        let mut record = |values: &Array<u16>, keeps| {
            Graph::record(device, || x.assign(values).and_then(|()| mask.fill(keeps)))
        };
        let graphs = [record(&rising, true)?, record(&Array::full(device, 3000, u16::MAX)?, false)?];
        assert!(x.may_change() && !rising.may_change());
        assert!(!Graph::record(device, || Ok(x.may_change()))?.1);

        let rounds = if device.is_gpu() && !crate::is_fast(device) { 1 } else { 10 };
        let (places, values) = ((0..3000).collect::<Vec<u64>>(), rising.to_vec()?);
        let read = || {
            let sorted = sort(&x)?.to_vec()?;
            assert!(sorted == values || sorted == [u16::MAX; 3000]);
            assert!(argsort(&x)?.to_vec()? == places);
            let kept = extract(&rising, &mask)?.to_vec()?;
            assert!(kept == values || kept.is_empty());
            Ok(())
        };
        std::thread::scope(|scope| {
            let reader = scope.spawn(|| (0..rounds).try_for_each(|_| crate::take_turn(read)));
            for (graph, ()) in graphs.iter().cycle().take_while(|_| !reader.is_finished()) {
                let start = std::time::Instant::now();
                crate::take_turn(|| graph.replay().and_then(|()| device.synchronize()))?;
                // The reader gets as much of the device, however slow that is.
                std::thread::sleep(start.elapsed());
            }
            reader.join().unwrap()
        })
    }

    fn each_replay_reports_a_bad_index_to_its_thread(device: &Device) -> Result<()> {
        let (table, mut at) = (Array::full(device, 4, 9i64)?, Array::full(device, 1, 4i64)?);
        let (graph, y) = Graph::record(device, || pick(&table, &at))?;
        let fails = || {
            let error = graph.replay().and_then(|()| device.synchronize()).unwrap_err();
            assert!(error.to_string().contains("index 4 is out of range"), "{error}");
        };
        fails();
        std::thread::scope(|scope| drop(scope.spawn(fails)));
        at.fill(3)?;
        graph.replay()?;
        assert_eq!(y.to_vec()?, [9]);
        Ok(())
    }

    fn a_graph_follows_variables_into_a_newer_module(device: &Device) -> Result<()> {
        let mut x = Array::<i64>::zeros(device, 1)?;
        // SAFETY: one thread, one element.
        let (graph, ()) = Graph::record(device, || unsafe { advance(Launch::new(1, 1), &mut x) })?;
        // SAFETY: as above.
        unsafe { set_step(Launch::new(1, 1), Array::full(device, 1, 6i64)?) }?;
        graph.replay()?;
        assert_eq!(x.to_vec()?, [6]);
        Ok(())
    }
}

#[test]
fn the_tasks_of_a_thread_pool_can_replay_on_the_cpu() -> Result<()> {
    use rayon::prelude::*;
    let device = Device::cpu()?;
    let mut total = Array::<i64>::zeros(&device, 1 << 20)?;
    let (graph, ()) = Graph::record(&device, || add_to(1, &mut total))?;
    (0..32).into_par_iter().try_for_each(|_| graph.replay())?;
    assert_eq!((total.min()?, total.max()?), (32, 32));
    Ok(())
}
