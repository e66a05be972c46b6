//! Quantiles, from the two elements that each lies between.

use super::{radix, select};
use crate::{Array, Element, Error, ErrorKind, Number, Result, Source, elementwise};

/// A place between two elements.
#[derive(Clone, Copy, Element)]
#[element(crate = crate)]
#[repr(C)]
struct Between {
    low: u64,
    high: u64,
    /// The share of the higher one.
    weight: f64,
}

elementwise! {
    /// The last of `sorted` is NaN if any element is.
    fn interpolate<T: Number>(sorted: &[T], place: Between) -> (value: T::Mean) {
        r#"
        double weight = place.weight;
        double low = T(sorted[place.low]);
        double high = T(sorted[place.high]);
        double largest = T(sorted[sorted.size() - 1]);
        // Starting from the nearer end keeps the result between the two.
        double between = weight < 0.5 ? low + (high - low) * weight : high - (high - low) * (1 - weight);
        value = largest != largest ? largest : low == high ? low : between;
        "#
    }
}

/// The quantiles of all the elements of `x`, one for each of `fractions`, which lie in `0..=1`.
///
/// A quantile between two elements is interpolated linearly, which is NumPy's default. If `x` holds
/// a NaN, every quantile is NaN. An empty `x` is an error.
///
/// ```
/// # use kernelsmith::prelude::*;
/// let x = Array::from_slice(&Device::auto()?, &[4, 1, 3, 2])?;
/// assert_eq!(kernelsmith::quantile(&x, &[0.0, 0.5, 0.75])?.to_vec()?, [1.0, 2.5, 3.25]);
/// # Ok::<(), kernelsmith::Error>(())
/// ```
pub fn quantile<T: Number>(x: impl Source<T>, fractions: &[f64]) -> Result<Array<T::Mean>> {
    let x = x.as_array_ref();
    if let Some(fraction) = fractions.iter().find(|fraction| !(0.0..=1.0).contains(*fraction)) {
        let message = format!("quantile: the fraction {fraction} is not between 0 and 1");
        return Err(Error::new(ErrorKind::Argument, message));
    }
    if x.is_empty() {
        let message = format!("quantile: the array {:?} has no elements", x.shape());
        return Err(Error::new(ErrorKind::Shape, message));
    }
    select::add_to_bundle::<T>()?;
    radix::add_to_bundle::<T, false, false>()?;

    let last = x.len() - 1;
    let around = |fraction: &f64| {
        let place = fraction * last as f64;
        ([place.floor(), place.ceil()].map(|rank| last.min(rank as usize)), place.fract())
    };
    let mut ranks = Vec::from_iter(fractions.iter().flat_map(|fraction| around(fraction).0));
    ranks.sort_unstable();
    ranks.dedup();
    // For so many, one sort costs less than the passes.
    let sorts = ranks.len() > select::MOST_RANKS;
    let sorted = match ranks.len() {
        0 => return Array::zeros(x.device(), 0),
        _ if sorts => radix::sorted::<T, false>(x)?,
        _ => select::select(x, &ranks)?,
    };
    let index = |rank| if sorts { rank } else { ranks.partition_point(|&other| other < rank) };
    let places = fractions.iter().map(around).map(|([low, high], weight)| Between {
        low: index(low) as u64,
        high: index(high) as u64,
        weight,
    });
    interpolate::<T>(sorted, Array::from_slice(x.device(), &Vec::from_iter(places))?)
}
