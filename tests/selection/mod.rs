//! Feature selection, against a plain greedy search on the host and tables with a known answer.

use std::cell::Cell;
use std::collections::HashMap;
use std::ops::ControlFlow;
use std::time::Duration;

use kernelsmith::prelude::*;
use kernelsmith::selection::{Progress, Selection, Selector, Stop};
use kernelsmith::{ErrorKind, Result};

use crate::draws::Draws;

type Column = Vec<u8>;

fn noise(draws: &mut Draws, rows: usize, classes: usize) -> Column {
    (0..rows).map(|_| draws.below(classes) as u8).collect()
}

/// A copy in which this share of the rows is drawn anew.
fn blurred(draws: &mut Draws, column: &[u8], share: f64) -> Column {
    let classes = classes(column);
    let blur = |&code| if draws.fraction() < share { draws.below(classes) as u8 } else { code };
    column.iter().map(blur).collect()
}

fn classes(column: &[u8]) -> usize {
    usize::from(*column.iter().max().unwrap()) + 1
}

fn select(
    device: &Device,
    selector: Selector,
    table: &[Column],
    target: &[u8],
) -> Result<Selection> {
    let features =
        Array::from_slice(device, &table.concat())?.reshape([table.len(), target.len()])?;
    let counts: Vec<_> = table.iter().map(|column| classes(column)).collect();
    selector.run(&features, &counts, Array::from_slice(device, target)?, classes(target))
}

fn sorted(found: &Selection) -> Vec<usize> {
    let mut features = found.features();
    features.sort_unstable();
    features
}

/// I(x; y | given), from entropies.
fn information(x: &[u8], y: &[u8], given: &[&[u8]]) -> f64 {
    let entropy = |more: &[&[u8]]| -> f64 {
        let mut counts = HashMap::<Column, f64>::new();
        for row in 0..y.len() {
            *counts.entry(given.iter().chain(more).map(|it| it[row]).collect()).or_default() += 1.0;
        }
        counts.values().map(|count| count / y.len() as f64).map(|share| -share * share.ln()).sum()
    };
    entropy(&[x]) + entropy(&[y]) - entropy(&[x, y]) - entropy(&[])
}

/// Eight columns, and a target that depends on column 1 and on the parity of columns 3 and 6.
fn parity_table(rows: usize) -> (Vec<Column>, Column) {
    let mut draws = Draws(3);
    let table: Vec<_> = [3, 2, 2, 4, 1, 2, 2, 5].map(|it| noise(&mut draws, rows, it)).into();
    let label = |row: usize| 2 * table[1][row] + (table[3][row] ^ table[6][row]) % 2;
    let target = (0..rows).map(label).collect();
    (table, target)
}

/// Little to shuffle, for the checked device.
fn quick<'a>() -> Selector<'a> {
    Selector::new().shuffles(19).confidence(0.95)
}

on_every_device! {
    fn with_no_confidence_the_order_is_that_of_a_greedy_search(device: &Device) -> Result<()> {
        let mut draws = Draws(1);
        let target = noise(&mut draws, 150, 3);
        let column = |at: usize| {
            let blurred = blurred(&mut draws, &target, 0.3 + 0.1 * at as f64);
            blurred.into_iter().map(|code| code + 3 * draws.below(1 + at % 2) as u8).collect()
        };
        let table: Vec<Column> = (0..5).map(column).collect();
        let found = select(device, Selector::new().shuffles(3).confidence(0.0), &table, &target)?;

        let alone = table.iter().map(|column| information(column, &target, &[]));
        let mut scores: Vec<_> = alone.enumerate().collect();
        assert_eq!(found.picks.len(), table.len());
        for pick in &found.picks {
            scores.sort_by(|one, other| one.1.total_cmp(&other.1));
            let (best, gain) = scores.pop().unwrap();
            assert!(pick.feature == best && (pick.gain - gain).abs() < 1e-12, "{pick:?}");
            for (other, score) in &mut scores {
                *score = score.min(information(&table[*other], &target, &[&table[best]]));
            }
        }
        Ok(())
    }

    fn a_pair_explains_what_neither_member_does(device: &Device) -> Result<()> {
        let (table, target) = parity_table(200);
        assert_eq!(select(device, quick(), &table, &target)?.features(), [1]);
        let found = select(device, quick().interactions(2), &table, &target)?;
        assert_eq!(sorted(&found), [1, 3, 6]);
        for pick in &found.picks {
            let given: Vec<_> = pick.given.iter().map(|&at| &table[at][..]).collect();
            let gain = information(&table[pick.feature], &target, &given);
            assert!((pick.gain - gain).abs() < 1e-12 && pick.p_value == 0.05, "{pick:?}");
        }
        Ok(())
    }

    fn any_devices_give_the_result_of_the_cpu(device: &Device) -> Result<()> {
        let (table, target) = parity_table(200);
        // A GPU leaves the CPU a share only of many shuffles.
        let shuffles = if crate::is_fast(device) { 5000 } else { 70 };
        let selector = quick().shuffles(shuffles).seed(9).interactions(2).keep_null(true);
        let cpu = Device::cpu()?;
        let expected = select(&cpu, selector, &table, &target)?;
        assert!(expected.alone.iter().all(|feature| feature.null.len() == shuffles));
        for devices in [vec![device.clone()], vec![cpu.clone(), device.clone(), cpu.clone()]] {
            assert_eq!(select(&cpu, selector.devices(&devices), &table, &target)?, expected);
        }
        Ok(())
    }
}

#[test]
fn a_strided_table_is_read_by_its_strides() -> Result<()> {
    let (cpu, (table, target)) = (Device::cpu()?, parity_table(200));
    let by_row: Vec<_> = (0..200).flat_map(|row| table.iter().map(move |it| it[row])).collect();
    let by_row = Array::from_slice(&cpu, &by_row)?.reshape([200, 8])?;
    let counts: Vec<_> = table.iter().map(|column| classes(column)).collect();
    let found = quick().run(by_row.t(), &counts, Array::from_slice(&cpu, &target)?, 4)?;
    assert_eq!(found, select(&cpu, quick(), &table, &target)?);
    Ok(())
}

/// Given the original, with its many classes, the copy's gain is all bias and yet not its least.
#[test]
fn a_noisy_copy_is_rejected_even_where_bias_hides_it() -> Result<()> {
    let (rows, mut draws) = (3000, Draws(2));
    let (original, other) = (noise(&mut draws, rows, 16), noise(&mut draws, rows, 2));
    let label = |row: usize| 2 * other[row] + original[row] % 2;
    let target = blurred(&mut draws, &(0..rows).map(label).collect::<Vec<_>>(), 0.4);
    let copy = blurred(&mut draws, &original, 0.6);
    assert!(information(&copy, &target, &[&original]) > information(&copy, &target, &[&other]));
    let found = select(&Device::cpu()?, Selector::new(), &[copy, original, other], &target)?;
    assert_eq!((sorted(&found), found.alone[0].as_informative), (vec![1, 2], 0));
    Ok(())
}

#[test]
fn noisy_copies_of_a_pair_are_rejected() -> Result<()> {
    let (mut draws, (mut table, target)) = (Draws(4), parity_table(2000));
    let target = blurred(&mut draws, &target, 0.2);
    table.extend([3, 6].map(|at| blurred(&mut draws, &table[at], 0.1)));
    let found = select(&Device::cpu()?, Selector::new().interactions(2), &table, &target)?;
    assert_eq!(sorted(&found), [1, 3, 6]);
    Ok(())
}

#[test]
fn pure_noise_has_uniform_p_values_and_is_seldom_picked() -> Result<()> {
    let (mut p_values, mut fooled) = (Vec::new(), 0);
    for seed in 0..60 {
        let mut draws = Draws(100 + seed);
        let table: Vec<_> = (0..30).map(|at| noise(&mut draws, 500, 3 + at % 5)).collect();
        let selector = Selector::new().shuffles(199).confidence(0.9).seed(seed);
        let selector = selector.interactions(if seed < 10 { 2 } else { 1 });
        let found = select(&Device::cpu()?, selector, &table, &noise(&mut draws, 500, 2))?;
        p_values.extend(found.alone.iter().map(|feature| feature.p_value));
        fooled += usize::from(!found.picks.is_empty());
    }
    // One table in ten may fool it. A test of each column by itself is fooled by 96%.
    assert!((1..=13).contains(&fooled), "{fooled}");
    p_values.sort_by(f64::total_cmp);
    let count = p_values.len() as f64;
    let gaps = p_values.iter().enumerate().map(|(rank, p)| (p - rank as f64 / count).abs());
    // Kolmogorov's bound for 0.1%, and one step of the p-values.
    assert!(gaps.fold(0.0, f64::max) < 1.95 / count.sqrt() + 0.005);
    Ok(())
}

#[test]
fn each_reason_to_stop_is_reported() -> Result<()> {
    let (cpu, mut draws) = (Device::cpu()?, Draws(5));
    let cause = noise(&mut draws, 1000, 4);
    let target = blurred(&mut draws, &cause, 0.3);
    let mut table = vec![cause.clone()];
    table.extend((0..11).map(|_| blurred(&mut draws, &cause, 0.3)));
    let twins_and_noise = [cause.clone(), cause.clone(), noise(&mut draws, 1000, 4)];
    let twins = [cause.clone(), cause];
    let strict = Selector::new().confidence(0.999);
    for (selector, table, picks, stop) in [
        (strict, &table[..10], 1, Stop::NoCandidates),
        (strict, &table[..], 1, Stop::Rejections),
        (strict, &twins[..], 1, Stop::SmallGain),
        (strict, &twins_and_noise[..], 1, Stop::NoCandidates),
        (strict.max_features(1), &table[..], 1, Stop::MaxFeatures),
        (strict.max_features(0), &table[..], 0, Stop::MaxFeatures),
        (strict.time_limit(Duration::ZERO), &table[..], 0, Stop::TimeLimit),
    ] {
        let found = select(&cpu, selector, table, &target)?;
        assert_eq!((found.features(), found.stop), (vec![0; picks], stop));
        assert_eq!(found.shuffles, if stop == Stop::TimeLimit { 0 } else { 1000 });
        assert!(found.alone[0].information > 0.5);
    }
    let (table, target) = parity_table(200);
    let no_room_for_a_pair = quick().interactions(2).max_features(1);
    assert_eq!(select(&cpu, no_room_for_a_pair, &table, &target)?.features(), [1]);
    Ok(())
}

#[test]
fn a_hopeless_test_ends_early() -> Result<()> {
    let mut draws = Draws(6);
    let cause = noise(&mut draws, 500, 2);
    let (target, copy) = (blurred(&mut draws, &cause, 0.3), blurred(&mut draws, &cause, 0.2));
    let furthest = Cell::new(None);
    let watcher = |progress: Progress| {
        if progress.stage == kernelsmith::selection::Stage::Confirming(1) {
            furthest.set(Some(progress.done));
        }
        ControlFlow::Continue(())
    };
    let found = select(&Device::cpu()?, Selector::new().watch(&watcher), &[cause, copy], &target)?;
    assert!(found.features() == [0] && furthest.get().is_some_and(|done| done < 200));
    Ok(())
}

#[test]
fn an_interruption_at_any_step_keeps_a_prefix_of_the_picks() -> Result<()> {
    let (cpu, (table, target)) = (Device::cpu()?, parity_table(200));
    let selector = quick().shuffles(99).interactions(2);
    let whole = select(&cpu, selector, &table, &target)?;
    let mut kept = 0;
    for patience in 0.. {
        let steps = Cell::new(0);
        let watcher = |_| match steps.replace(steps.get() + 1) < patience {
            true => ControlFlow::Continue(()),
            false => ControlFlow::Break(()),
        };
        let cut = select(&cpu, selector.watch(&watcher), &table, &target)?;
        if cut == whole {
            break;
        }
        assert!(cut.stop == Stop::Interrupted && whole.picks.starts_with(&cut.picks));
        kept = cut.picks.len();
    }
    assert_eq!(kept, 3);
    Ok(())
}

#[test]
fn bad_arguments_name_their_cause() -> Result<()> {
    let cpu = Device::cpu()?;
    let (features, target) = (Array::full(&cpu, [2, 5], 1u8)?, Array::zeros(&cpu, [5])?);
    let plain = Selector::new();
    for (selector, classes, cause) in [
        (plain, &[2][..], "1 `classes`"),
        (plain, &[2, 257], "1 to 256 classes, not 257"),
        (plain, &[2, 0], "not 0"),
        (plain, &[2, 1], "the code 1"),
        (plain.confidence(1.0), &[2, 2], "`confidence`"),
        (plain.confidence(f64::NAN), &[2, 2], "`confidence`"),
        (plain.interactions(3), &[2, 2], "`interactions`"),
        (plain.shuffles(usize::MAX), &[2, 2], "over the limit"),
    ] {
        let error = selector.run(&features, classes, &target, 1).unwrap_err().to_string();
        assert!(error.contains(cause), "{error}");
    }
    let elsewhere = Array::zeros(&Device::checked()?, [5])?;
    let error = plain.run(&features, &[2, 2], &elsewhere, 1).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::DeviceMismatch);
    let wide = Array::zeros(&cpu, [10_001, 5])?;
    let error = plain.interactions(2).run(&wide, &[1; 10_001], &target, 1).unwrap_err();
    assert!(error.to_string().contains("limit of 10000"), "{error}");
    Ok(())
}
