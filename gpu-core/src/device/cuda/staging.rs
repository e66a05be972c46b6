//! Large copies of ordinary host memory, which several threads pass through pinned chunks.
//!
//! The driver does the same on one thread, whose `memcpy` is several times slower than the bus.

use std::ops::Range;
use std::panic::resume_unwind;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{LazyLock, Mutex};

use super::Cuda;
use super::driver::check;
use super::sys;
use crate::device::backend::{Handle, Streams};
use crate::error::Result;

/// With two chunks for each thread, a GPU keeps at most 32 MiB pinned.
const CHUNK_BYTES: usize = 2 << 20;
const MOST_THREADS: usize = 8;
/// Below this, starting threads costs more than it saves.
const LEAST_BYTES: usize = 2 * CHUNK_BYTES;

/// Pinned memory, and an event that follows the last copy to use it.
struct Chunk {
    host: usize,
    copied: Handle,
}

/// The chunks of each thread. While one is on the bus, the thread copies the other.
#[derive(Default)]
pub(super) struct Staging(Mutex<Vec<[Chunk; 2]>>);

/// One thread's view of a transfer.
struct Share<'a> {
    gpu: &'a Cuda,
    stream: Handle,
    chunks: &'a [Chunk; 2],
    /// The first byte that no thread has taken.
    next: &'a AtomicUsize,
    bytes: usize,
}

impl Share<'_> {
    /// Takes ranges of the transfer until none is left, each with a chunk that is to serve it.
    fn parts(&self) -> impl Iterator<Item = (Range<usize>, &Chunk)> {
        let starts = std::iter::repeat_with(|| self.next.fetch_add(CHUNK_BYTES, Relaxed));
        let starts = starts.take_while(|&start| start < self.bytes);
        starts
            .map(|start| start..self.bytes.min(start + CHUNK_BYTES))
            .zip(self.chunks.iter().cycle())
    }

    /// # Safety
    /// Both ranges must be valid for the transfer's bytes.
    unsafe fn upload(&self, from: usize, to: u64) -> Result<()> {
        self.parts().try_for_each(|(part, chunk)| {
            self.gpu.finish_event(chunk.copied)?;
            let (host, target) = (chunk.host as *mut u8, to + part.start as u64);
            // SAFETY: the caller's promise; and nothing else uses the chunk until its event.
            let status = unsafe {
                host.copy_from_nonoverlapping((from + part.start) as *const u8, part.len());
                sys::cuMemcpyHtoDAsync_v2(target, host.cast(), part.len(), self.stream as _)
            };
            check(status, "copy to the GPU")?;
            self.gpu.record(chunk.copied, self.stream)
        })
    }

    /// # Safety
    /// As for [`Self::upload`].
    unsafe fn download(&self, from: u64, to: usize) -> Result<()> {
        let collect = |(part, chunk): (Range<usize>, &Chunk)| {
            self.gpu.finish_event(chunk.copied)?;
            let target = (to + part.start) as *mut u8;
            // SAFETY: the caller's promise; and the chunk has been filled.
            unsafe { target.copy_from_nonoverlapping(chunk.host as *const u8, part.len()) };
            Ok(())
        };
        let mut on_the_bus = None;
        for (part, chunk) in self.parts() {
            self.gpu.finish_event(chunk.copied)?;
            let source = from + part.start as u64;
            // SAFETY: the caller's promise; and nothing else uses the chunk until its event.
            let status = unsafe {
                sys::cuMemcpyDtoHAsync_v2(chunk.host as _, source, part.len(), self.stream as _)
            };
            check(status, "copy from the GPU")?;
            self.gpu.record(chunk.copied, self.stream)?;
            on_the_bus.replace((part, chunk)).map_or(Ok(()), collect)?;
        }
        on_the_bus.map_or(Ok(()), collect)
    }
}

impl Cuda {
    /// Copies from the host, unless the driver should.
    ///
    /// # Safety
    /// Both ranges must be valid for `bytes`.
    pub(super) unsafe fn stage_upload(
        &self,
        from: *const u8,
        to: u64,
        bytes: usize,
    ) -> Result<bool> {
        let host = from as usize;
        // SAFETY: the caller's promise.
        self.stage(from, bytes, |share| unsafe { share.upload(host, to) })
    }

    /// Copies to the host, unless the driver should.
    ///
    /// # Safety
    /// As for [`Self::stage_upload`].
    pub(super) unsafe fn stage_download(
        &self,
        from: u64,
        to: *mut u8,
        bytes: usize,
    ) -> Result<bool> {
        let host = to as usize;
        // SAFETY: the caller's promise.
        self.stage(to, bytes, |share| unsafe { share.download(from, host) })
    }

    fn stage(
        &self,
        host: *const u8,
        bytes: usize,
        work: impl Fn(Share<'_>) -> Result<()> + Sync,
    ) -> Result<bool> {
        static CORES: LazyLock<usize> =
            LazyLock::new(|| std::thread::available_parallelism().map_or(1, usize::from));
        if bytes < LEAST_BYTES || self.reaches(host)? {
            return Ok(false);
        }
        // Otherwise every thread would spin until the earlier work has ended.
        let stream = self.stream() as Handle;
        self.finish_stream(stream)?;
        let Ok(mut pairs) = self.staging.0.try_lock() else { return Ok(false) };
        let threads = (bytes / CHUNK_BYTES).min(*CORES).min(MOST_THREADS);
        let missing = threads.saturating_sub(pairs.len());
        pairs.extend((0..missing).map_while(|_| self.new_chunks().ok()));
        let Some((own, others)) = pairs.split_first() else { return Ok(false) };

        let next = &AtomicUsize::new(0);
        let run = |chunks| {
            let _current = self.enter()?;
            work(Share { gpu: self, stream, chunks, next, bytes })
        };
        std::thread::scope(|scope| {
            let start =
                |chunks| std::thread::Builder::new().spawn_scoped(scope, move || run(chunks));
            let helpers: Vec<_> = others.iter().take(threads - 1).flat_map(start).collect();
            run(own)?;
            helpers
                .into_iter()
                .try_for_each(|it| it.join().unwrap_or_else(|panic| resume_unwind(panic)))
        })?;
        Ok(true)
    }

    fn new_chunks(&self) -> Result<[Chunk; 2]> {
        let first = self.allocate_pinned(2 * CHUNK_BYTES)? as usize;
        let chunk = |host| self.new_event(false).map(|copied| Chunk { host, copied });
        Ok([chunk(first)?, chunk(first + CHUNK_BYTES)?])
    }
}
