//! Layouts, mixed types and bad input, on the CPU and on a GPU if the feature `cuda` is on.

use candle_core::{DType, Device, Result, Tensor, Var};
use kernelsmith::elementwise;
use kernelsmith_candle::{Op, apply};

elementwise! {
    fn add(x: f32, y: f32) -> (z: f32) { "z = x + y;" }
    fn multiply(x: f32, y: f32) -> (z: f32) { "z = x * y;" }
    fn look_up(table: &[f32], at: u32) -> (y: f64) { "y = table[at];" }
}

fn devices() -> Result<Vec<Device>> {
    let mut devices = vec![Device::Cpu];
    if cfg!(feature = "cuda") {
        devices.extend([Device::new_cuda(0)?, Device::new_cuda_with_stream(0)?]);
    }
    Ok(devices)
}

fn sum(x: &Tensor, y: &Tensor) -> Result<Tensor> {
    apply([x, y], x.shape(), |[x, y], z| add::into(x.view()?, y.view()?, z))
}

#[test]
fn any_layout_is_read_in_place() -> Result<()> {
    for device in devices()? {
        let x = Tensor::arange(0f32, 60.0, &device)?.reshape((3, 4, 5))?;
        let row = x.get(1)?.get(2)?;
        for x in [x.permute((2, 0, 1))?, x.narrow(2, 1, 3)?, row.broadcast_as((2, 5))?, row.get(3)?]
        {
            let doubled = (&x * 2.0)?.flatten_all()?.to_vec1::<f32>()?;
            assert_eq!(sum(&x, &x)?.flatten_all()?.to_vec1::<f32>()?, doubled);
        }
        assert_eq!(sum(&x.narrow(0, 0, 0)?, &row)?.dims(), [0, 4, 5]);
    }
    Ok(())
}

#[test]
fn calls_are_ordered_with_candles_own() -> Result<()> {
    for device in devices()? {
        let length = if device.is_cuda() { 1 << 24 } else { 100 };
        let ones = Tensor::ones(length, DType::F32, &device)?;
        let x = (0..50).try_fold(ones.clone(), |x, _| sum(&x, &ones)? + 1.0)?;
        assert_eq!([x.min(0)?.to_scalar::<f32>()?, x.max(0)?.to_scalar()?], [101.0; 2]);
    }
    Ok(())
}

#[test]
fn bad_input_is_named() -> Result<()> {
    let message = |outcome: Result<Tensor>| outcome.unwrap_err().to_string();
    for device in devices()? {
        let table = Tensor::new(&[5f32, 6.0], &device)?;
        let pick = |at: &Tensor| {
            apply([&table, at], at.shape(), |[table, at], y| {
                look_up::into(table.view()?, at.view()?, y)
            })
        };
        assert_eq!(pick(&Tensor::new(&[1u32, 0], &device)?)?.to_vec1::<f64>()?, [6.0, 5.0]);
        assert!(message(pick(&Tensor::new(&[2u32], &device)?)).contains("index 2 is out of range"));
        assert!(
            message(pick(&Tensor::new(&[1i64], &device)?))
                .contains("holds i64, and the kernel takes u32")
        );
        assert!(
            message(sum(&table, &Tensor::new(&[1f32; 3], &device)?)).contains("cannot broadcast")
        );
        if device.is_cuda() {
            assert!(
                message(sum(&table, &table.to_device(&Device::Cpu)?)).contains("device mismatch")
            );
        }
    }
    Ok(())
}

#[test]
fn each_input_gets_its_gradient() -> Result<()> {
    for device in devices()? {
        let (x, y) = (Var::new(&[2f32, 3.0], &device)?, Var::new(&[5f32, 7.0], &device)?);
        let op = Op::new(
            "multiply",
            x.shape(),
            |[x, y], z| multiply::into(x.view()?, y.view()?, z),
            |[x, y], _, of_z| Ok([Some((y * of_z)?), Some((x * of_z)?)]),
        );
        let gradients = (x.apply_op2(&y, op)? * 10.0)?.sum_all()?.backward()?;
        assert_eq!(gradients.get(&x).unwrap().to_vec1::<f32>()?, [50.0, 70.0]);
        assert_eq!(gradients.get(&y).unwrap().to_vec1::<f32>()?, [20.0, 30.0]);
    }
    Ok(())
}
