//! Waits that a task can await, on any executor.

use std::future::{Future, IntoFuture, poll_fn};
use std::pin::Pin;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::task::{Poll, Waker};

use crate::device::{Event, Stream};
use crate::error::Result;

struct State<Cargo> {
    /// What the wait gives, once it has ended.
    arrived: Option<(Stream, Cargo)>,
    waker: Option<Waker>,
}

fn lock<Cargo>(state: &Mutex<State<Cargo>>) -> MutexGuard<'_, State<Cargo>> {
    state.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Stream {
    /// Gives the stream and `cargo` back once the work now in the stream has ended or failed.
    ///
    /// The wait owns both until then, so dropping it never blocks, and frees nothing that is in use.
    /// Each wait has a stream of its own, so that a slow one holds up no other.
    pub(crate) async fn finished<Cargo: Send + 'static>(
        self,
        cargo: Cargo,
    ) -> Result<(Self, Cargo)> {
        let Some(gpu) = self.device.gpu() else { return Ok((self, cargo)) };
        let state = Arc::new(Mutex::new(State { arrived: None, waker: None }));
        let (shared, handle) = (state.clone(), self.timeline.handle());
        let arrive = move || {
            let mut state = lock(&shared);
            state.arrived = Some((self, cargo));
            let waker = state.waker.take();
            drop(state);
            waker.into_iter().for_each(Waker::wake);
        };
        gpu.when_reached(handle, Box::new(arrive))?;
        let arrived = poll_fn(|context| {
            let mut state = lock(&state);
            state.waker = Some(context.waker().clone());
            state.arrived.take().map_or(Poll::Pending, Poll::Ready)
        });
        Ok(arrived.await)
    }
}

impl Event {
    /// A stream that holds nothing but a wait for this event, unless that has happened.
    pub(crate) fn waiting_stream(&self) -> Result<Option<Stream>> {
        if self.is_done()? {
            return Ok(None);
        }
        let stream = Stream::new(self.device())?;
        stream.wait_for(self).map(|()| Some(stream))
    }
}

/// As [`Event::wait`], but the thread is free meanwhile.
impl<'a> IntoFuture for &'a Event {
    type Output = Result<()>;
    type IntoFuture = Pin<Box<dyn Future<Output = Result<()>> + Send + 'a>>;

    fn into_future(self) -> Self::IntoFuture {
        Box::pin(async move {
            if let Some(stream) = self.waiting_stream()? {
                stream.finished(()).await?;
            }
            self.wait()
        })
    }
}

/// As [`Event::wait`], but the thread is free meanwhile.
impl IntoFuture for Event {
    type Output = Result<()>;
    type IntoFuture = Pin<Box<dyn Future<Output = Result<()>> + Send>>;

    fn into_future(self) -> Self::IntoFuture {
        Box::pin(async move { (&self).await })
    }
}
