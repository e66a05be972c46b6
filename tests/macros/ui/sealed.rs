use kernelsmith::{Array, ArrayRef, Element, Promote, Source, Summable, Target, ViewMut};

#[derive(Clone, Copy, Element)]
#[repr(C)]
struct Own {
    value: f32,
}

impl Source<Own> for Own {
    fn as_array_ref(&self) -> &ArrayRef<Own> {
        unimplemented!()
    }
}

impl Target<Own> for &Array<Own> {
    fn as_view_mut(&mut self) -> ViewMut<'_, Own> {
        unimplemented!()
    }
}

impl Summable for Own {
    type Sum = f32;
    type Mean = f32;
    type Inexact = f32;
    type Real = f32;
}

#[derive(Clone, Copy)]
struct Other;

impl Promote<Other> for f32 {
    type Common = f32;
}

fn main() {}
