//! Which side of an edge a value falls on.

use kernelsmith::prelude::*;
use kernelsmith::{Bins, Result, bf16, f16, histogram};

use super::counted;
use crate::draws::Draws;

#[test]
fn even_edges_are_numpys_to_the_last_bit() {
    fn answer<T: Number>(bounds: &str, low: f64, high: f64, bins: usize) -> String {
        let rule = match bounds {
            "f16" => Bins::<T>::even(bins, f16::from_f64(low)..=f16::from_f64(high)),
            "f32" => Bins::even(bins, low as f32..=high as f32),
            _ => Bins::even(bins, low..=high),
        };
        let Ok(rule) = rule else { return "refused".into() };
        let bits = rule.edges().unwrap().iter().map(|edge| edge.to_bits());
        bits.fold(0, u64::wrapping_add).to_string()
    }
    for line in include_str!("numpy_edges.txt").lines() {
        let words: Vec<&str> = line.split(' ').collect();
        let answer = match words[0] {
            "f16" => answer::<f16>,
            "f32" => answer::<f32>,
            "f64" => answer::<f64>,
            "u8" => answer::<u8>,
            "i16" => answer::<i16>,
            _ => answer::<i64>,
        };
        let [low, high] = [2, 3].map(|at| words[at].parse().unwrap());
        assert_eq!(answer(words[1], low, high, words[4].parse().unwrap()), words[5], "{line}");
    }
}

/// Counts the values of `T` at and around every edge, and some others, beside a search on the host.
fn check<T: Number>(
    device: &Device,
    rule: Bins<T>,
    narrow: fn(f64) -> T,
    widen: fn(T) -> f64,
) -> Result<()> {
    let edges = rule.edges().unwrap();
    let (bins, mut draws) = (edges.len() - 1, Draws(4));
    let mut values = vec![f64::NAN, f64::INFINITY, f64::NEG_INFINITY, -0.0];
    for &edge in edges {
        let single = edge as f32;
        values.extend([single.next_down(), single.next_up()].map(f64::from));
        values.extend([edge, edge.next_down(), edge.next_up(), edge - 1.0, edge * 1.004]);
    }
    values.extend((0..500).map(|_| edges[0] + draws.fraction() * (edges[bins] - edges[0])));
    let values: Vec<T> = values.into_iter().map(narrow).collect();

    let inside =
        values.iter().map(|&it| widen(it)).filter(|it| (edges[0]..=edges[bins]).contains(it));
    let found = inside.map(|value| edges[..bins].partition_point(|&edge| edge <= value) - 1);
    let counts = rule.count(&Array::from_slice(device, &values)?)?.to_vec()?;
    assert!(counts == counted(found, bins), "{bins} bins from {} to {}", edges[0], edges[bins]);
    Ok(())
}

on_every_device! {
    fn evenly_spaced_floats_get_numpys_counts(device: &Device) -> Result<()> {
        let values = Vec::from_iter((0..=1000).map(|k| (f64::from(k) * (0.99 / 1000.0)) as f32));
        let expected = [100, 100, 100, 100, 100, 100, 100, 100, 100, 101];
        let x = Array::from_slice(device, &values)?;
        assert_eq!(histogram(&x, 10, 0.0..=0.99)?.to_vec()?, expected);
        assert_eq!(histogram(&x, 10, 0.0..=0.99f32)?.to_vec()?, expected);
        Ok(())
    }

    fn values_beside_even_edges(device: &Device) -> Result<()> {
        for (bins, low, high) in [
            (1000, 0.0, 1.0),
            (7, -3.7, 101.3),
            (700, 1000.0, 1000.05),
            (9, -3e38, 3e38),
            (5, 0.0, 1e-42),
        ] {
            check(device, Bins::even(bins, low..=high)?, |it| it as f32, f64::from)?;
            check(device, Bins::even(bins, low..=high)?, |it| it, |it| it)?;
            check(device, Bins::even(bins, low..=high)?, |it| it as i64, |it| it as f64)?;
        }
        check(device, Bins::even(30, -100..=110)?, |it| it as i8, f64::from)?;
        check(device, Bins::even(77, 0.1..=60_000.0)?, |it| it as u16, f64::from)?;
        check(device, Bins::even(50, -1.0..=2.2)?, f16::from_f64, f64::from)?;
        check(device, Bins::even(20, -1.0..=2.2)?, bf16::from_f64, f64::from)
    }

    fn values_beside_explicit_edges(device: &Device) -> Result<()> {
        let mut draws = Draws(5);
        let bunched = Vec::from_iter((0..200).map(|k| f64::from(k / 3 * 30 + k % 3) / 10.0));
        let nearly_even = Vec::from_iter((0..200).map(|k| f64::from(k * 10 + k % 5) / 10.0));
        let mut random: Vec<f64> = (0..100).map(|_| draws.fraction().powi(3)).collect();
        random.sort_by(f64::total_cmp);
        let infinite = [f64::NEG_INFINITY, -1e300, 0.0, 0.1, f64::INFINITY];
        let repeated: [&[f64]; 4] =
            [&[1.0, 1.0, 2.0, 2.0], &[0.1, 0.1], &[3.0, 3.0], &[f64::NEG_INFINITY, 0.1, 0.1]];
        for edges in [&bunched[..], &nearly_even, &random, &infinite].into_iter().chain(repeated) {
            check(device, Bins::from_edges(edges)?, |it| it as f32, f64::from)?;
            check(device, Bins::from_edges(edges)?, |it| it, |it| it)?;
        }
        Ok(())
    }
}
