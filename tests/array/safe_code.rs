//! No program without `unsafe` can reach freed, misaligned or changing memory.

use std::panic::{AssertUnwindSafe, catch_unwind};

use kernelsmith::prelude::*;
use kernelsmith::{ErrorKind, Graph, Module, Pinned, Result, Stream};

use crate::device::streams::{LEN, slow_copy};

/// As aligned as an element can be.
#[derive(Clone, Copy, Debug, PartialEq, Element)]
#[repr(C, align(256))]
struct Aligned {
    value: i32,
}

elementwise! {
    fn add(x: Aligned, y: Aligned) -> (z: Aligned) { "z.value = x.value + y.value;" }
}

reduction! {
    fn total(x: Aligned) -> Aligned { state: i32, map: "x.value", reduce: "a + b", identity: "0", finish: "Aligned{a}" }
}

on_every_device! {
    fn an_aligned_element_is_aligned_everywhere(device: &Device) -> Result<()> {
        let [one, two, four] = [1, 2, 4].map(|value| Aligned { value });
        let x = Array::full(device, 2, one)?;
        let (graph, sums) = Graph::record(device, || add(&x, one))?;
        graph.replay()?;
        assert_eq!((total(&sums)?, add(one, &x)?.to_vec()?), (four, vec![two; 2]));
        let hosts = (0..5).map(|_| Pinned::<Aligned>::zeros(device, 1)).collect::<Result<Vec<_>>>()?;
        assert!(hosts.iter().all(|host| host.as_ptr().is_aligned()));
        Ok(())
    }

    fn a_constant_cannot_be_set_however_it_is_spelled(device: &Device) -> Result<()> {
        let module = Module::new(
            "typedef const int Fixed;
             #define FIXED const
             __device__ Fixed aliased[2000] = {1, 2};
             extern __device__ FIXED int expanded[2] = {3, 4};
             __device__ int at = 1;
             extern __device__ int* FIXED places[600] = {&at};
             __global__ void first(int* x) { *x = aliased[*places[0]] + expanded[at]; }
             __global__ void second(int* x) { *x = aliased[at] - expanded[at]; }",
        );
        for name in ["aliased", "expanded"] {
            let error = module.kernel("first").set_variable(device, name, &[0]).unwrap_err();
            assert!(error.to_string().contains(&format!("`{name}` is `const`")), "{error}");
        }
        // A second kernel moves the variables to a new module.
        assert_eq!(module.kernel("second").variable::<i32>(device, "expanded")?, [3, 4]);
        Ok(())
    }

    fn a_variable_is_never_seen_half_set(device: &Device) -> Result<()> {
        let source = "__device__ int many[1 << 18]; __global__ void k(int* x) { *x = many[*x]; }";
        let kernel = Module::new(source).kernel("k");
        let work = |value: i32| {
            let values = vec![value; 1 << 18];
            Stream::new(device)?.run(|| {
                (0..200).try_for_each(|_| {
                    kernel.set_variable(device, "many", &values)?;
                    let seen = kernel.variable::<i32>(device, "many")?;
                    assert!(seen[1..] == seen[..seen.len() - 1]);
                    Ok(())
                })
            })
        };
        std::thread::scope(|scope| {
            let other = scope.spawn(|| work(1));
            work(2).and(other.join().unwrap())
        })
    }

    fn the_old_elements_cannot_leave_an_update(device: &Device) -> Result<()> {
        let mut x = Array::full(device, 3, 1)?;
        let mut kept = None;
        let error = x.update(|old| kept.insert(old).clone() + 1).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::Argument);
        drop(kept);
        x.update(|old| old.clone() * 3 + old)?;
        let other = Array::full(device, 3, 1)?;
        x.update(|old| if old.sum().is_ok_and(|sum| sum == 12i64) { &other + 1 } else { old })?;
        assert_eq!(x.to_vec()?, [2; 3]);
        Ok(())
    }

    fn an_alarm_may_change_although_it_is_borrowed(device: &Device) -> Result<()> {
        let (mut one, same) = (device.alarm("twice")?, device.alarm("twice")?);
        assert!(same.may_change() && one.slice_mut(s![1..])?.may_change());
        assert!(Graph::record(device, || Ok(same.may_change()))?.1);
        Ok(())
    }

    fn a_panic_leaves_no_scope_open(device: &Device) -> Result<()> {
        let (stream, mut x) = (Stream::new(device)?, Array::<i32>::managed(device, 2)?);
        let record = || Graph::record::<()>(device, || x.fill(1).map(|()| panic!("on purpose")));
        assert!(catch_unwind(AssertUnwindSafe(|| stream.run(record))).is_err());
        drop(stream);
        assert_eq!(x.host_slice()?, [0, 0]);
        x.fill(2)?;
        assert_eq!(x.host_slice()?, [2, 2]);
        Ok(())
    }

    fn forgetting_a_guard_skips_no_wait(device: &Device) -> Result<()> {
        let (stream, sevens) = (Stream::new(device)?, Array::full(device, LEN, 7)?);
        let mut x = Array::<i32>::managed(device, LEN)?;
        let host = Pinned::from_slice(device, &[3; LEN])?;
        stream.run(|| slow_copy(&sevens, &mut x))?;
        std::mem::forget(stream.run(|| x.start_upload(host))?);
        std::mem::forget((x.view_mut(), stream));
        assert_eq!(x.host_slice()?, [3; LEN]);
        std::mem::forget(Graph::record(device, || x.fill(1))?);
        assert!(x.host_slice().unwrap_err().to_string().contains("a graph holds this array"));
        Ok(())
    }
}
