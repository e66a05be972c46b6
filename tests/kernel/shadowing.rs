//! A snippet's own variable that hides one of its inputs.

use kernelsmith::prelude::*;
use kernelsmith::{ErrorKind, Result};

elementwise! {
    fn doubled(x: f32) -> (y: f32) {
        "y = 1;
         float x = x * 2; y = x;"
    }
    fn reused(x: f32) -> (y: f32) { "y = x; for (int i = 0; i < 3; ++i) { float x = i; y += x; }" }
}

on_every_device! {
    fn reading_the_new_variable_is_an_error_at_its_line(device: &Device) -> Result<()> {
        let x = Array::from_slice(device, &[1.0, 2.0])?;
        let error = doubled(&x).unwrap_err();
        let message = error.to_string();
        assert_eq!(error.kind(), ErrorKind::Compile);
        assert!(message.contains("this `x` is the new variable"), "{message}");
        assert!(message.contains(&format!("{}:9:", file!())), "{message}");
        assert_eq!(reused(&x)?.to_vec()?, [4.0, 5.0]);
        Ok(())
    }
}

#[test]
#[ignore = "needs NVRTC"]
fn nvrtc_names_the_line_too() {
    let message = doubled::kernel().compile_for("sm_90").unwrap_err().to_string();
    assert!(
        message.contains("is the new variable") && message.contains(&format!("{}:9:", file!())),
        "{message}"
    );
}
