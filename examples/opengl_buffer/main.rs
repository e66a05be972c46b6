//! Changes an OpenGL buffer in place with a kernel. It needs a GPU and EGL, but no display.

mod headless;

use std::error::Error;

use headless::OpenGl;
use kernelsmith::prelude::*;
use kernelsmith::{ErrorKind, GlBuffer, Stream};

elementwise! {
    fn rise(speed: f32, height: &mut f32) { "height += speed;" }
}

fn main() -> Result<(), Box<dyn Error>> {
    let device = Device::cuda(0)?;
    let opengl = OpenGl::open()?;
    let mut vertices: Vec<f32> = (0..3000u16).map(f32::from).collect();
    let name = opengl.buffer(&vertices);

    // SAFETY: the context stays current, and the buffer keeps its storage.
    let mut shared = unsafe { GlBuffer::register(&device, name) }?;
    let stream = Stream::new(&device)?;
    for _frame in 0..4 {
        shared.map(|flat| {
            let mut points = flat.reshape([1000, 3])?;
            stream.run(|| rise(0.25, points.slice_mut(s![.., 1])?))
        })?;
        vertices.iter_mut().skip(1).step_by(3).for_each(|height| *height += 0.25);
        assert_eq!(opengl.read(vertices.len()), vertices);
    }

    // SAFETY: as above.
    let unknown = unsafe { GlBuffer::register(&device, name + 100) }.unwrap_err();
    assert_eq!(unknown.kind(), ErrorKind::Argument, "{unknown}");
    println!("OpenGL on {} saw each of the kernel's four frames", opengl.renderer());
    Ok(())
}
