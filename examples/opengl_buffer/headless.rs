//! The little OpenGL that the example needs. A real program has a crate for this.

use std::error::Error;
use std::ffi::{CStr, c_char, c_void};
use std::ptr::null_mut;

use libloading::Library;

type Pointer = *mut c_void;

const EGL_PLATFORM_DEVICE: u32 = 0x313f;
const EGL_CUDA_DEVICE: i32 = 0x323a;
const EGL_OPENGL_API: u32 = 0x30a2;
const GL_RENDERER: u32 = 0x1f01;
const GL_ARRAY_BUFFER: u32 = 0x8892;
const GL_DYNAMIC_DRAW: u32 = 0x88e8;

/// Calls an EGL or OpenGL function, given with the type of each argument.
macro_rules! call {
    ($opengl:expr, $name:ident($($value:expr => $ty:ty),*) $(-> $result:ty)?) => {{
        let address = ($opengl.find)(concat!(stringify!($name), "\0").as_ptr().cast());
        assert!(!address.is_null(), "EGL has no {}", stringify!($name));
        std::mem::transmute::<Pointer, unsafe extern "C" fn($($ty),*) $(-> $result)?>(address)($($value),*)
    }};
}

/// A context on the first CUDA device, which is current on this thread until the process ends.
pub struct OpenGl {
    find: unsafe extern "C" fn(*const c_char) -> Pointer,
}

impl OpenGl {
    pub fn open() -> Result<Self, Box<dyn Error>> {
        // SAFETY: the library stays loaded, each call has the types of EGL's header, and each
        // pointer is valid for what the call writes.
        unsafe {
            let library = Box::leak(Box::new(Library::new("libEGL.so.1")?));
            let egl = Self { find: *library.get("eglGetProcAddress")? };
            let (mut devices, mut count) = ([null_mut(); 32], 0);
            call!(egl, eglQueryDevicesEXT(32 => i32, devices.as_mut_ptr() => *mut Pointer, &mut count => *mut i32) -> u32);
            let is_first_gpu = |&device: &Pointer| {
                let mut ordinal = -1;
                call!(egl, eglQueryDeviceAttribEXT(device => Pointer, EGL_CUDA_DEVICE => i32, &mut ordinal => *mut isize) -> u32);
                ordinal == 0
            };
            let device = devices.into_iter().take(count as usize).find(is_first_gpu);
            let device = device.ok_or(format!("none of EGL's {count} devices is cuda:0"))?;

            let none: Pointer = null_mut();
            let display = call!(egl, eglGetPlatformDisplayEXT(EGL_PLATFORM_DEVICE => u32, device => Pointer, none => Pointer) -> Pointer);
            let is_open = call!(egl, eglInitialize(display => Pointer, none => Pointer, none => Pointer) -> u32)
                != 0
                && call!(egl, eglBindAPI(EGL_OPENGL_API => u32) -> u32) != 0
                && {
                    let context = call!(egl, eglCreateContext(display => Pointer, none => Pointer, none => Pointer, none => Pointer) -> Pointer);
                    !context.is_null()
                        && call!(egl, eglMakeCurrent(display => Pointer, none => Pointer, none => Pointer, context => Pointer) -> u32)
                            != 0
                };
            if !is_open {
                let code = call!(egl, eglGetError() -> i32);
                return Err(format!("EGL gave no OpenGL context: error {code:#x}").into());
            }
            Ok(egl)
        }
    }

    pub fn renderer(&self) -> String {
        // SAFETY: with a current context, this is a static C string.
        let name = unsafe {
            CStr::from_ptr(call!(self, glGetString(GL_RENDERER => u32) -> *const c_char))
        };
        name.to_string_lossy().into()
    }

    /// Makes a buffer, leaves it bound, and returns its name.
    pub fn buffer(&self, data: &[f32]) -> u32 {
        let mut name = 0;
        // SAFETY: the calls have the types of OpenGL's header, and read only `data`.
        unsafe {
            call!(self, glGenBuffers(1 => i32, &mut name => *mut u32));
            call!(self, glBindBuffer(GL_ARRAY_BUFFER => u32, name => u32));
            call!(self, glBufferData(GL_ARRAY_BUFFER => u32, size_of_val(data) => usize, data.as_ptr() => *const f32, GL_DYNAMIC_DRAW => u32));
        }
        name
    }

    /// The start of the bound buffer.
    pub fn read(&self, len: usize) -> Vec<f32> {
        let mut data = vec![f32::NAN; len];
        // SAFETY: the call has the types of OpenGL's header, and writes only `data`.
        unsafe {
            call!(self, glGetBufferSubData(GL_ARRAY_BUFFER => u32, 0 => usize, size_of_val(&*data) => usize, data.as_mut_ptr() => *mut f32));
        }
        data
    }
}
