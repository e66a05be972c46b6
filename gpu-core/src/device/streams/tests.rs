//! Runs seeded programs on a model of a driver, whose vector clocks show any two uses of memory
//! that nothing orders.

use std::collections::HashMap;
use std::sync::{Mutex, MutexGuard};
use std::time::Duration;

use proptest::prelude::*;

use super::scope;
use crate::device::backend::{Handle, Streams};
use crate::device::*;

/// How many steps of each stream are known to have ended.
type Clock = [u32; 8];

fn merge(clock: &mut Clock, other: Clock) {
    clock.iter_mut().zip(other).for_each(|(own, other)| *own = other.max(*own));
}

#[derive(Default)]
struct Clocks {
    host: Clock,
    streams: [Clock; 8],
    last_stream: Handle,
    events: Vec<Clock>,
    /// For each allocation, each use: its stream, its step there, and what it did.
    uses: HashMap<u64, Vec<(Handle, u32, Access)>>,
}

#[derive(Default)]
struct Model(Mutex<Clocks>);

impl Model {
    fn clocks(&self) -> MutexGuard<'_, Clocks> {
        self.0.lock().unwrap_or_else(std::sync::PoisonError::into_inner)
    }

    fn touch(&self, address: u64, access: Access) -> Result<()> {
        let stream = scope::handle(self).unwrap_or(0);
        let Clocks { host, streams, uses, .. } = &mut *self.clocks();
        let (clock, earlier) = (&mut streams[stream], uses.get_mut(&address).unwrap());
        merge(clock, *host);
        clock[stream] += 1;
        for &(other, step, done) in earlier.iter() {
            let is_safe = access.max(done) == Access::Read || clock[other] >= step;
            assert!(is_safe, "{access:?} on stream {stream} races with {done:?} on {other}");
        }
        earlier.push((stream, clock[stream], access));
        Ok(())
    }
}

impl Backend for Model {
    fn allocate(&self, _: usize) -> Result<u64> {
        let uses = &mut self.clocks().uses;
        let address = uses.len() as u64 + 1;
        uses.insert(address, Vec::new());
        Ok(address)
    }

    unsafe fn free(&self, address: u64, _: usize) {
        let Clocks { host, uses, .. } = &*self.clocks();
        let has_ended = uses[&address].iter().all(|&(stream, step, _)| host[stream] >= step);
        assert!(has_ended || std::thread::panicking(), "memory was freed in flight");
    }

    fn allocate_mapped(&self, _: usize) -> Result<(*mut u8, u64)> {
        unreachable!("the programs launch no kernel")
    }

    unsafe fn upload(&self, _: *const u8, to: u64, _: usize) -> Result<()> {
        self.touch(to, Access::Write)
    }

    unsafe fn download(&self, from: u64, _: *mut u8, _: usize) -> Result<()> {
        self.touch(from, Access::Read).and_then(|()| self.synchronize())
    }

    unsafe fn zero(&self, address: u64, _: usize) -> Result<()> {
        self.touch(address, Access::Write)
    }

    unsafe fn copy(&self, from: u64, to: u64, _: usize) -> Result<()> {
        self.touch(from, Access::Read).and_then(|()| self.touch(to, Access::Write))
    }

    fn synchronize(&self) -> Result<()> {
        self.finish_stream(scope::handle(self).unwrap_or(0))
    }

    fn streams(&self) -> Option<&dyn Streams> {
        Some(self)
    }

    fn load(&'static self, _: &Program) -> Result<Box<dyn Function>> {
        unreachable!("the programs launch no kernel")
    }
}

impl Streams for Model {
    fn home(&self) -> Handle {
        0
    }

    fn new_stream(&self) -> Result<Handle> {
        let clocks = &mut self.clocks();
        clocks.last_stream += 1;
        Ok(clocks.last_stream)
    }

    fn finish_stream(&self, stream: Handle) -> Result<()> {
        let Clocks { host, streams, .. } = &mut *self.clocks();
        merge(host, streams[stream]);
        Ok(())
    }

    fn new_event(&self, _: bool) -> Result<Handle> {
        let events = &mut self.clocks().events;
        events.push(Clock::default());
        Ok(events.len() - 1)
    }

    fn free_event(&self, _: Handle) {}

    fn record(&self, event: Handle, stream: Handle) -> Result<()> {
        let Clocks { events, streams, .. } = &mut *self.clocks();
        events[event] = streams[stream];
        Ok(())
    }

    fn wait(&self, stream: Handle, event: Handle) -> Result<()> {
        let Clocks { events, streams, .. } = &mut *self.clocks();
        merge(&mut streams[stream], events[event]);
        Ok(())
    }

    fn is_done(&self, _: Handle) -> Result<bool> {
        Ok(false)
    }

    fn finish_event(&self, event: Handle) -> Result<()> {
        let Clocks { host, events, .. } = &mut *self.clocks();
        merge(host, events[event]);
        Ok(())
    }

    fn elapsed(&self, _: Handle, _: Handle) -> Result<Duration> {
        Ok(Duration::ZERO)
    }
}

fn open() -> (Device, &'static Model) {
    let properties = Properties {
        class: Class::Cpu,
        name: "model".into(),
        multiprocessors: 1,
        threads_per_multiprocessor: 1,
        max_shared_bytes: 0,
        pool_bytes: 1 << 20,
    };
    let device = Device::open(properties, Box::new(Model::default()));
    // SAFETY: the backend is the model, and lasts as long as the process.
    let model = unsafe { &*std::ptr::from_ref(device.backend()).cast() };
    (device, model)
}

/// Goes through scratch memory that it does not mention, as a reduction does.
fn copy(from: &Buffer, to: &Buffer) -> Result<()> {
    let (device, backend) = (from.device(), from.device().backend());
    let scratch = Buffer::new(device, 1, 1)?;
    let [source, middle, target] = [from, &scratch, to].map(Buffer::address);
    // SAFETY: the model follows no address.
    let work =
        move || unsafe { backend.copy(source, middle, 1).and(backend.copy(middle, target, 1)) };
    device.queue([(from, Access::Read), (to, Access::Write)], Flow::plain(false), work)
}

fn run(program: Vec<(u8, usize, usize, usize)>) -> Result<()> {
    let (device, _) = open();
    let mut streams = (0..3).map(|_| Stream::new(&device)).collect::<Result<Vec<_>>>()?;
    let mut buffers = (0..6).map(|_| Buffer::new(&device, 1, 1)).collect::<Result<Vec<_>>>()?;
    let mut graph = Graph::record(&device, || Ok(()))?.0;
    for (action, stream, a, b) in program {
        if action == 0 && stream < 3 {
            streams[stream] = Stream::new(&device)?;
        }
        let mut step = || match action {
            1 | 2 => Buffer::new(&device, 1, 1).map(|new| buffers[a] = new),
            3 => Graph::record(&device, || copy(&buffers[a], &buffers[b])).map(|new| graph = new.0),
            4 | 5 => graph.replay(),
            // SAFETY: the model follows no address.
            6 => unsafe { buffers[a].zero(buffers[a].address(), 1) },
            // SAFETY: as above.
            7 if a == b => {
                // SAFETY: the model touches no memory.
                unsafe { buffers[a].download(buffers[a].address(), &mut 0, 1) }.map(drop)
            }
            8 if a == b => {
                device.trim_memory();
                Ok(())
            }
            _ => copy(&buffers[a], &buffers[b]),
        };
        match streams.get(stream) {
            Some(stream) => stream.run(step),
            None => step(),
        }?;
    }
    drop((buffers, graph));
    device.trim_memory();
    Ok(())
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: proptest::test_runner::RngSeed::Fixed(1), cases: 100, ..Default::default() })]

    #[test]
    fn no_program_races_or_frees_in_flight(
        program in prop::collection::vec((0u8..12, 0usize..5, 0usize..6, 0usize..6), 0..400),
    ) {
        run(program)?;
    }
}

#[test]
fn a_stream_waits_for_what_it_needs_and_nothing_later() -> Result<()> {
    let (device, model) = open();
    let (early, late) = (Buffer::new(&device, 1, 1)?, Buffer::new(&device, 1, 1)?);
    // SAFETY: the model follows no address.
    let write = |buffer: &Buffer| unsafe { buffer.zero(buffer.address(), 1) };
    copy(&early, &late)?;
    assert!(model.clocks().events.is_empty(), "one stream needs no event");

    let copies = Stream::new(&device)?;
    copies.run(|| write(&early))?;
    copies.run(|| write(&late))?;
    write(&early)?;
    assert_eq!(model.clocks().streams[0][1], 1);
    Ok(())
}

/// One GPU stands in for both.
#[test]
#[ignore = "needs a GPU"]
fn a_peer_copy_arrives_cuda() -> Result<()> {
    let device = Device::cuda(0)?;
    let from = crate::Array::from_slice(&device, b"peer")?;
    let to = crate::Array::<u8>::zeros(&device, 4)?;
    // SAFETY: both arrays have four bytes, and nothing else refers to `to`.
    assert!(unsafe { from.raw.buffer.copy_to_peer(from.raw.address(), &to.raw.buffer, 4) }?);
    assert_eq!(to.to_vec()?, b"peer");
    Ok(())
}
