//! The edges of bins: NumPy's arithmetic for even ones, and the form in which a kernel reads them.

use std::any::{Any, TypeId};

use crate::{Error, ErrorKind, Float, Number, Result, bf16, f16};

/// A floating-point format whose values an `f64` holds exactly.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Precision {
    Half,
    Brain,
    Single,
    Double,
}

impl Precision {
    /// The format of `T`, if it is a float.
    fn of<T: 'static>() -> Option<Self> {
        let formats = [
            (TypeId::of::<f16>(), Self::Half),
            (TypeId::of::<bf16>(), Self::Brain),
            (TypeId::of::<f32>(), Self::Single),
            (TypeId::of::<f64>(), Self::Double),
        ];
        formats.into_iter().find(|(id, _)| *id == TypeId::of::<T>()).map(|(_, format)| format)
    }

    /// The format in which a kernel compares values of `T`: `f32` if that holds them all.
    pub fn to_compare<T: 'static>() -> Self {
        let narrow = size_of::<T>() < 4 || Self::of::<T>() == Some(Self::Single);
        if narrow { Self::Single } else { Self::Double }
    }

    /// Rounds once, to nearest.
    #[inline]
    fn round(self, value: f64) -> f64 {
        match self {
            Self::Double => value,
            Self::Single => (value as f32).into(),
            Self::Half => f16::nearest(value).into(),
            Self::Brain => bf16::nearest(value).into(),
        }
    }
}

fn to_f64<R: Number>(value: R) -> f64 {
    let value: &dyn Any = &value;
    macro_rules! first_match {
        ($($exact:ty),+; $($wide:ty),+) => {
            None$(.or(value.downcast_ref::<$exact>().map(|&it| f64::from(it))))+
                $(.or(value.downcast_ref::<$wide>().map(|&it| it as f64)))+
        };
    }
    first_match!(f64, f32, f16, bf16, i8, i16, i32, u8, u16, u32; i64, u64).unwrap_or(f64::NAN)
}

pub(super) fn refuse<T>(reason: String) -> Result<T> {
    Err(Error::new(ErrorKind::Argument, format!("histogram: {reason}")))
}

/// The edges that `numpy.histogram` gives an array of `T`.
///
/// It computes them in the precision of the bounds, and rounds them to the type of the result.
/// Bounds of `f64` or an integer type act as Python's numbers, which leave that type to the array.
pub(super) fn even<T: Number, R: Number>(bins: usize, low: R, high: R) -> Result<Vec<f64>> {
    let working = Precision::of::<R>().unwrap_or(Precision::Double);
    let result = match (working, Precision::of::<T>()) {
        (Precision::Double, values) => values.unwrap_or(Precision::Double),
        (bounds, Some(values)) if bounds == values => values,
        (bounds, None) if size_of::<T>() == 1 => bounds,
        _ => Precision::to_compare::<T>(),
    };
    let round = |value| working.round(value);
    let (mut first, mut last) = (to_f64(low), to_f64(high));
    if !(first.is_finite() && last.is_finite() && first <= last) {
        return refuse(format!("the range {low:?}..={high:?} must be finite and must not descend"));
    }
    if first == last {
        (first, last) = (round(first - 0.5), round(last + 0.5));
    }
    let step = round(round(last - first) / round(bins as f64));
    let mut edges = Vec::new();
    if edges.try_reserve_exact(bins + 1).is_err() {
        let message = format!("histogram: no memory for the edges of {bins} bins");
        return Err(Error::new(ErrorKind::OutOfMemory, message));
    }
    for k in 0..=bins {
        let edge = if k < bins { round(round(round(k as f64) * step) + first) } else { last };
        let edge = result.round(edge);
        if !edge.is_finite() || edges.last().is_some_and(|&previous| previous >= edge) {
            return refuse(format!(
                "{low:?}..={high:?} has no {bins} bins with distinct, finite edges at this precision; \
                 use fewer bins, or give the edges to `Bins::from_edges`"
            ));
        }
        edges.push(edge);
    }
    Ok(edges)
}

/// Edges as `Intervals` in `binning.cuh` takes them.
#[derive(Clone, Debug)]
pub(super) struct Ruler {
    /// Values of the compared format that divide its values just as the true edges do.
    pub marks: Vec<f64>,
    pub line: Line,
    pub guide: Guide,
}

/// The kernel's guess for a value is `(value - origin) * scale`.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Line {
    pub origin: f64,
    pub scale: f64,
}

/// What a guess says about the bin.
#[derive(Clone, Debug)]
pub(super) enum Guide {
    /// It is the bin, give or take this much.
    Margin(f64),
    /// It is a cell. Each has two entries here: the first and the last bin that meet it.
    Directory(Vec<u32>),
}

impl Line {
    /// The line on which the finite marks span `0..=length`.
    fn through(marks: &[f64], length: usize, format: Precision) -> Self {
        let mut finite = marks.iter().copied().filter(|mark| mark.is_finite());
        let origin = finite.next().unwrap_or(0.0);
        let span = format.round(finite.next_back().unwrap_or(origin) - origin);
        let scale = format.round(length as f64 / span);
        Self { origin, scale: if scale.is_finite() && scale > 0.0 { scale } else { 0.0 } }
    }

    /// Rounds each step as the kernel does.
    fn guess(self, value: f64, format: Precision) -> f64 {
        format.round(format.round(value - self.origin) * self.scale)
    }
}

impl Ruler {
    pub fn new(edges: &[f64], format: Precision) -> Self {
        let bins = edges.len() - 1;
        let mark = |(k, &edge): (usize, &f64)| match edge as f32 {
            _ if format == Precision::Double => edge,
            near if k < bins && f64::from(near) < edge => near.next_up().into(),
            near if k == bins && f64::from(near) > edge => near.next_down().into(),
            near => near.into(),
        };
        let marks: Vec<f64> = edges.iter().enumerate().map(mark).collect();

        let line = Line::through(&marks, bins, format);
        let error = |(k, &mark): (usize, &f64)| (line.guess(mark, format) - k as f64).abs();
        let worst = marks.iter().enumerate().map(error).max_by(f64::total_cmp);
        // The slack covers the rounding of the kernel's own test, with or without a fused multiply.
        let epsilon = if format == Precision::Double { f64::EPSILON } else { f32::EPSILON.into() };
        let margin = worst.unwrap_or(f64::NAN) + epsilon * (bins as f64 / 2.0 + 2.0);
        if margin < 0.5 {
            return Self { marks, line, guide: Guide::Margin(margin) };
        }

        let cells = (4 * bins).clamp(1 << 10, 1 << 22);
        let line = Line::through(&marks, cells, format);
        // The cast sends a negative guess, and NaN, to cell 0, as the kernel does.
        let cell_of = |&mark: &f64| (line.guess(mark, format) as usize).min(cells - 1);
        let mut inner = marks[1..bins].iter().map(cell_of).peekable();
        let (mut directory, mut bin) = (Vec::with_capacity(2 * cells), 0);
        for cell in 0..cells {
            directory.push(bin);
            while inner.next_if(|&next| next <= cell).is_some() {
                bin += 1;
            }
            directory.push(bin);
        }
        Self { marks, line, guide: Guide::Directory(directory) }
    }
}
