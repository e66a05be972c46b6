kernelsmith::elementwise! {
    fn keyword(class: f32) -> (y: f32) { "" }
    fn raw_keyword(r#while: f32) -> (y: f32) { "" }
    fn built_in(x: f32) -> (threadIdx: f32) { "" }
    fn ours(ks_x: f32) -> (y: f32) { "" }
    fn reserved<__T>(x: __T) -> (y: f32) { "" }
    fn repeated(x: f32) -> (x: f32) { "" }
    fn f32(x: f32) -> (y: f32) { "" }
}

// The stubs keep each mistake to one error.
fn main() {
    let _ = (keyword(1.0), repeated(1.0), ours::kernel());
}
