use ndarray::{ArrayD, SliceInfoElem, s};
use proptest::prelude::*;

use super::{Dimensions, Layout, MAX_RANK, sort_axes};

fn dense(shape: &[usize]) -> Layout {
    Layout::row_major(Dimensions::new(shape).unwrap())
}

/// The place of each element, in row-major order.
fn places(layout: &Layout) -> Vec<isize> {
    layout.shape().iter().zip(layout.strides()).fold(
        vec![layout.offset()],
        |outer, (&extent, stride)| {
            outer
                .iter()
                .flat_map(|base| (0..extent as isize).map(move |at| base + at * stride))
                .collect()
        },
    )
}

fn axis() -> impl Strategy<Value = (usize, SliceInfoElem)> {
    (1isize..6).prop_flat_map(|extent| {
        let step = prop_oneof![-3isize..0, 1isize..4];
        let range = (-extent..=extent, proptest::option::of(-extent..=extent), step)
            .prop_map(|(start, end, step)| SliceInfoElem::Slice { start, end, step });
        let item = prop_oneof![3 => range, 2 => Just((..).into()), 1 => (-extent..extent).prop_map(SliceInfoElem::Index)];
        (Just(extent as usize), item)
    })
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: proptest::test_runner::RngSeed::Fixed(1), ..Default::default() })]

    #[test]
    fn slices_and_transposes_match_ndarray(axes in prop::collection::vec(axis(), 0..5), new_axis in 0usize..8, transpose: bool) {
        let (shape, mut selection): (Vec<_>, Vec<_>) = axes.into_iter().unzip();
        if new_axis <= selection.len() {
            selection.insert(new_axis, SliceInfoElem::NewAxis);
        }
        let host = ArrayD::from_shape_vec(&shape[..], places(&dense(&shape))).unwrap();
        let (mut ours, mut theirs) = (dense(&shape).sliced(&selection).unwrap(), host.slice(&selection[..]));
        if transpose {
            (ours, theirs) = (ours.transposed(), theirs.reversed_axes());
        }
        let expected: Vec<isize> = theirs.iter().copied().collect();
        prop_assert_eq!(&ours.shape()[..], theirs.shape());
        prop_assert_eq!(&places(&ours), &expected);
        prop_assert_eq!(ours.is_contiguous(), expected.windows(2).all(|pair| pair[1] == pair[0] + 1));
        if let (Some(low), Some(high)) = (expected.iter().min(), expected.iter().max()) {
            prop_assert_eq!(ours.span(), *low..high + 1);
        }
        let halved = |&extent: &usize| if extent % 2 == 0 { vec![2, extent / 2] } else { vec![extent] };
        let split = Vec::from_iter(ours.shape().iter().flat_map(halved));
        if split.len() <= super::MAX_RANK {
            prop_assert_eq!(&places(&ours.reshaped(&split).unwrap()), &expected);
        }
        if let Ok(turned) = ours.reshaped(ours.transposed().shape()) {
            prop_assert_eq!(&places(&turned), &expected);
        }
        if let Ok(flat) = ours.reshaped(&[expected.len()]) {
            prop_assert_eq!(places(&flat), expected);
        }
    }
}

#[test]
fn bad_selections_name_the_axis() {
    let message =
        |selection: &[SliceInfoElem]| dense(&[3, 4]).sliced(selection).unwrap_err().to_string();
    assert_eq!(message(s![.., 4].as_ref()), "slice: `4` is out of range for axis 1 of [3, 4]");
    assert_eq!(message(s![..9, ..].as_ref()), "slice: `..9` is out of range for axis 0 of [3, 4]");
    assert_eq!(message(s![0, 0, 0].as_ref()), "slice: 3 axes are selected, but [3, 4] has 2");
    assert!(
        message(&[SliceInfoElem::Slice { start: 0, end: None, step: 0 }]).contains("step of 0")
    );
}

#[test]
fn extreme_steps_and_sizes_do_not_overflow() {
    let selection = [SliceInfoElem::Slice { start: 0, end: None, step: isize::MIN }];
    assert_eq!(places(&dense(&[3, 2]).sliced(&selection).unwrap()), [4, 5]);
    assert!(Dimensions::new(&[usize::MAX, 0]).is_err());
    assert!(Dimensions::new(&[1 << 32, 1 << 32]).is_err());
}

proptest! {
    #[test]
    fn axes_sort_as_the_standard_sort_does(keys in prop::collection::vec(0..4u8, 0..=MAX_RANK)) {
        let mut axes = Vec::from_iter(keys.into_iter().enumerate());
        let mut expected = axes.clone();
        sort_axes(&mut axes, |axis| axis.1);
        expected.sort_by_key(|axis| axis.1);
        prop_assert_eq!(axes, expected);
    }
}
