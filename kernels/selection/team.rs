//! Divides measurements among devices and ranks.
//!
//! Every rank runs the same search. Only whole numbers and finished results pass between them,
//! so neither depends on who did which part.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::ops::Range;
use std::time::Instant;

use super::chance::Sizes;
use super::outcome::Halt;
use super::replica::Replica;
use super::{Progress, Selector, Stage, Stop};
use crate::{Device, Error, ErrorKind, PermutationTest, Result};

/// A GPU's multiprocessor does about the work of this many CPU cores.
const GPU_WEIGHT: u64 = 16;
/// A round gives each core about this many counts, which take a few tenths of a second.
const ROUND_COUNTS: u64 = 1 << 28;
/// Giving a row its shuffled label costs about this many counts.
const SHUFFLE_COUNTS: u64 = 16;
/// A CPU core makes this many shuffles at once, and every round reads its features once more.
const ROUND_UNIT: usize = 32;
/// The most values under shuffles that a round holds on the host.
const MAX_ROUND_VALUES: usize = 1 << 22;

/// What a range of shuffles showed of one feature.
pub(super) struct Tally {
    pub as_informative: usize,
    /// The information under each shuffle, if that was asked for.
    pub null: Vec<f64>,
}

pub(super) struct Team<'a> {
    pub settings: &'a Selector<'a>,
    pub sizes: Sizes<'a>,
    /// How many features are picked, for the watcher.
    pub picks: usize,
    replicas: Vec<Replica<'a>>,
    /// The weight of the ranks before this one, and of all.
    weight_before: u64,
    total_weight: u64,
    start: Instant,
}

impl<'a> Team<'a> {
    pub fn new(
        settings: &'a Selector<'a>,
        replicas: Vec<Replica<'a>>,
        sizes: Sizes<'a>,
        start: Instant,
    ) -> Result<Self> {
        let own_weight = replicas.iter().map(|replica| weight(replica.device())).sum();
        let mut team =
            Self { settings, sizes, picks: 0, replicas, weight_before: 0, total_weight: 0, start };
        let mut fingerprint = DefaultHasher::new();
        (sizes, format!("{settings:?}"), settings.keep_null).hash(&mut fingerprint);

        let (rank, ranks) = team.place();
        let mut roll = vec![0; 2 * ranks];
        (roll[rank], roll[ranks + rank]) = (own_weight, fingerprint.finish());
        let roll = team.add_ranks(roll)?;
        let (weights, fingerprints) = roll.split_at(ranks);
        if let Some(other) = fingerprints.iter().position(|&it| it != fingerprints[0]) {
            let message = format!("ranks 0 and {other} have different tables or settings");
            return Err(Error::new(ErrorKind::Argument, message));
        }
        team.weight_before = weights[..rank].iter().sum();
        team.total_weight = weights.iter().sum();
        Ok(team)
    }

    /// The information of each of `features`, given some others. The features are divided.
    pub fn gains(&mut self, features: Range<usize>, given: &[usize]) -> Result<Vec<f64>> {
        let features: Vec<_> = features.collect();
        let bits = self.share(features.len(), features.len(), |replica, part, out| {
            let found = replica.test(PermutationTest::new(0), &features[part.clone()], given)?;
            part.zip(found).for_each(|(at, found)| out[at] = found.information.to_bits());
            Ok(())
        })?;
        Ok(bits.into_iter().map(f64::from_bits).collect())
    }

    /// Tests each of `features` against the shuffles with these numbers, which are divided.
    pub fn shuffle(
        &mut self,
        features: &[usize],
        given: &[usize],
        numbers: Range<usize>,
        keep_null: bool,
    ) -> Result<Vec<Tally>> {
        // Each feature has a line: its count, and then any values.
        let (seed, width) = (self.settings.seed, 1 + if keep_null { numbers.len() } else { 0 });
        let lines = self.share(numbers.len(), features.len() * width, |replica, part, out| {
            let test = PermutationTest::new(part.len()).seed(seed).keep_null(keep_null);
            let test = test.first_shuffle((numbers.start + part.start) as u64);
            for (line, found) in out.chunks_mut(width).zip(replica.test(test, features, given)?) {
                line[0] = found.as_informative as u64;
                part.clone().zip(found.null).for_each(|(at, nats)| line[1 + at] = nats.to_bits());
            }
            Ok(())
        })?;
        let tally = |line: &[u64]| Tally {
            as_informative: line[0] as usize,
            null: line[1..].iter().copied().map(f64::from_bits).collect(),
        };
        Ok(lines.chunks(width).map(tally).collect())
    }

    /// How many shuffles of this test to run between two calls of `check_in`, if `wanted` will do.
    pub fn round(&self, features: &[usize], given: &[usize], wanted: usize) -> usize {
        let rows = self.sizes.rows as u64;
        let counts = features.iter().map(|&at| rows + 4 * self.sizes.cells(at, given) as u64);
        let counts = counts.sum::<u64>() + SHUFFLE_COUNTS * rows;
        let timely = usize::try_from(self.total_weight * ROUND_COUNTS / counts);
        let most = timely.unwrap_or(wanted).min(wanted).min(MAX_ROUND_VALUES / features.len());
        most.max(1).next_multiple_of(ROUND_UNIT)
    }

    /// Reports progress. If any rank has a reason to stop, all do.
    pub fn check_in(&self, stage: Stage, done: usize, total: usize) -> Result<(), Halt> {
        let progress = Progress { stage, done, total, picks: self.picks };
        let is_interrupted = self.settings.watcher.is_some_and(|watch| watch(progress).is_break());
        let is_late = self.start.elapsed() >= self.settings.time_limit;
        match self.add_ranks(vec![is_interrupted.into(), is_late.into()])?[..] {
            [0, 0] => Ok(()),
            [0, _] => Err(Halt::Stopped(Stop::TimeLimit)),
            _ => Err(Halt::Stopped(Stop::Interrupted)),
        }
    }

    /// Gives each device its part of `0..items` and `len` zeros to write in, and adds those up.
    fn share(
        &mut self,
        items: usize,
        len: usize,
        job: impl Fn(&mut Replica<'a>, Range<usize>, &mut [u64]) -> Result<()> + Sync,
    ) -> Result<Vec<u64>> {
        let (mut before, total) = (self.weight_before, self.total_weight);
        let edge = |weight: u64| ((items as u64 * weight + total / 2) / total) as usize;
        let parts = self.replicas.iter_mut().map(|replica| {
            let start = edge(before);
            before += weight(replica.device());
            (replica, start..edge(before))
        });
        let mut parts = parts.filter(|(_, part)| !part.is_empty());
        let sum = std::thread::scope(|scope| {
            let (job, first) = (&job, parts.next());
            let spawn = |(replica, part)| {
                let mut out = vec![0; len];
                scope.spawn(move || job(replica, part, &mut out).map(|()| out))
            };
            let others: Vec<_> = parts.map(spawn).collect();
            let mut sum = vec![0; len];
            if let Some((replica, part)) = first {
                job(replica, part, &mut sum)?;
            }
            for other in others {
                let out = other.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))?;
                sum.iter_mut().zip(out).for_each(|(sum, value)| *sum += value);
            }
            Ok::<_, Error>(sum)
        })?;
        self.add_ranks(sum)
    }

    /// This process's rank, and the number of ranks.
    fn place(&self) -> (usize, usize) {
        #[cfg(feature = "mpi")]
        if let Some(world) = self.settings.world {
            return (world.rank(), world.size());
        }
        (0, 1)
    }

    fn add_ranks(&self, values: Vec<u64>) -> Result<Vec<u64>> {
        #[cfg(feature = "mpi")]
        if let Some(world) = self.settings.world.filter(|world| world.size() > 1) {
            let values = crate::Array::from_slice(self.replicas[0].device(), &values)?;
            return world.all_reduce(&values, crate::mpi::Combine::Sum)?.to_vec();
        }
        Ok(values)
    }
}

fn weight(device: &Device) -> u64 {
    u64::from(device.multiprocessors()) * if device.is_gpu() { GPU_WEIGHT } else { 1 }
}
