//! Messages for common mistakes say what to do, in the user's terms.

use kernelsmith::Result;
use kernelsmith::prelude::*;

reduction! {
    fn with_statements(x: f32) -> f32 { map: "float d = x - 1; return d * d;", reduce: "a + b", identity: "0" }
    fn with_a_semicolon(x: f32) -> f32 { map: "x", reduce: "a + b;", identity: "0" }
}

elementwise! {
    #[preamble = "__device__ float first(const float* x) { return x[0]; }"]
    fn wants_a_pointer(table: &[f32], x: f32) -> (y: f32) { "y = first(table);" }

    #[preamble = "template <class Array> __device__ float first(const Array& x) { return x[0]; }
                  __device__ float second(const float* x) { return x[1]; }"]
    fn as_advised(table: &[f32], x: f32) -> (y: f32) { "y = first(table) + second(&table[0]);" }

    fn wrong_call(x: f32) -> (y: f32) { "y = atomicAdd(x, 1) + sqrt(&x);" }
}

on_every_device! {
    fn each_message_names_a_remedy(device: &Device) -> Result<()> {
        let x = Array::from_slice(device, &[1.0, 2.0])?;
        for (outcome, remedy) in [
            (with_statements(&x).map(drop), "error: this field is one expression"),
            (with_a_semicolon(&x).map(drop), "or in a lambda"),
            (wants_a_pointer(&x, 0.0).map(drop), "pass `&x[0]`"),
            (wants_a_pointer(&x, 0.0).map(drop), "&[float]"),
            (wrong_call(&x).map(drop), "atomicAdd"),
        ] {
            let message = outcome.unwrap_err().to_string();
            assert!(message.contains(remedy) && message.contains(file!()), "{message}");
            assert!(!message.contains("ks_cpu::") && !message.contains("Whole"), "{message}");
        }
        assert_eq!(as_advised(&x, 0.0)?.to_vec()?, [3.0]);
        Ok(())
    }
}
