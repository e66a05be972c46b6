//! Matrix products with cuBLAS, which is found and loaded at the first one.

use std::ffi::{CStr, c_char, c_int, c_void};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use libloading::Library;

use super::Cuda;
use crate::compile::bundle::Gpu;
use crate::compile::folders::from_variable;
use crate::compile::nvrtc::search::companions;
use crate::device::Product;
use crate::element::Kind;
use crate::error::{Error, ErrorKind, Result, make_error};

const OVERRIDE: &str = "KERNELSMITH_CUBLAS";

/// Asked of the system's loader last.
const BARE_NAMES: [&str; 2] = if cfg!(windows) {
    ["cublas64_13.dll", "cublas64_12.dll"]
} else {
    ["libcublas.so.13", "libcublas.so.12"]
};

/// The oldest architecture for which cuBLAS 13 has code.
const OLDEST_FOR_13: u32 = 75;

// From cublas_api.h and library_types.h.
const STATUS_ALLOC_FAILED: c_int = 3;
const COMPUTE_32F: c_int = 68;
const COMPUTE_64F: c_int = 70;
const COMPUTE_32F_FAST_TF32: c_int = 77;
const GEMM_DEFAULT: c_int = -1;
const MATH_DISALLOW_REDUCED_PRECISION_REDUCTION: c_int = 16;
const R_32F: c_int = 0;
const R_64F: c_int = 1;
const R_16F: c_int = 2;
const C_32F: c_int = 4;
const C_64F: c_int = 5;
const R_16BF: c_int = 14;

type Handle = usize;
type Scalar = *const c_void;

/// The functions that are used, which are the same in CUDA 12 and 13.
#[rustfmt::skip]
struct Functions {
    create: unsafe extern "C" fn(*mut Handle) -> c_int,
    set_math_mode: unsafe extern "C" fn(Handle, c_int) -> c_int,
    set_stream: unsafe extern "C" fn(Handle, *mut c_void) -> c_int,
    set_workspace: unsafe extern "C" fn(Handle, u64, usize) -> c_int,
    status_text: unsafe extern "C" fn(c_int) -> *const c_char,
    single: unsafe extern "C" fn(
        Handle, c_int, c_int, usize, usize, usize, Scalar, u64, c_int, usize, u64, c_int, usize,
        Scalar, u64, c_int, usize, c_int, c_int,
    ) -> c_int,
    batched: unsafe extern "C" fn(
        Handle, c_int, c_int, usize, usize, usize, Scalar, u64, c_int, usize, usize, u64, c_int,
        usize, usize, Scalar, u64, c_int, usize, usize, usize, c_int, c_int,
    ) -> c_int,
}

impl Functions {
    fn first_of(paths: &[PathBuf], gpu: Gpu) -> Result<Self> {
        let mut tried = String::new();
        for path in paths {
            match Self::load(path, gpu) {
                Ok(functions) => return Ok(functions),
                Err(cause) => tried += &format!("\n  {}: {cause}", path.display()),
            }
        }
        let (major, wheel) = match gpu.driver >= 13_000 && gpu.architecture >= OLDEST_FOR_13 {
            true => (13, "nvidia-cublas"),
            false => (12, "nvidia-cublas-cu12"),
        };
        Err(make_error!(
            Unavailable,
            "found no usable cuBLAS, the library that multiplies matrices on a GPU. Unless {OVERRIDE} \
             is set, it is looked for in toolkits, the library path, conda and pip's wheels. Tried:{tried}\n\
             Install the CUDA {major} toolkit, or run `pip install {wheel}`, or set {OVERRIDE} to the \
             library's path."
        ))
    }

    fn load(path: &Path, gpu: Gpu) -> Result<Self, String> {
        // cuBLAS asks the loader for its other half by name, which fails in a folder that is not searched.
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        // SAFETY: this runs the initialisers of libraries that the user installed as cuBLAS.
        let (other_half, library) = unsafe {
            (
                Library::new(path.with_file_name(name.replace("cublas", "cublasLt"))),
                Library::new(path),
            )
        };
        let library = library
            .map_err(|error| std::error::Error::source(&error).unwrap_or(&error).to_string())?;
        macro_rules! symbol {
            ($name:literal) => {
                // SAFETY: each use has the type of the function in cublas_api.h.
                unsafe { crate::symbol::function(&library, $name) }
                    .ok_or_else(|| format!("it has no `{}`", $name))?
            };
        }
        let get_property: unsafe extern "C" fn(c_int, *mut u32) -> c_int =
            symbol!("cublasGetProperty");
        let mut major = 0;
        // SAFETY: property 0 is the major version, and the pointer is valid.
        unsafe { get_property(0, &mut major) };
        let (driver_major, card) = (gpu.driver / 1000, gpu.architecture);
        if !(12..=driver_major).contains(&major) {
            return Err(format!("it is for CUDA {major}, and the driver for {driver_major}"));
        }
        if major >= 13 && card < OLDEST_FOR_13 {
            return Err(format!("it is for CUDA {major}, which has dropped sm_{card}"));
        }
        let functions = Self {
            create: symbol!("cublasCreate_v2"),
            set_math_mode: symbol!("cublasSetMathMode"),
            set_stream: symbol!("cublasSetStream_v2"),
            set_workspace: symbol!("cublasSetWorkspace_v2"),
            status_text: symbol!("cublasGetStatusString"),
            single: symbol!("cublasGemmEx_64"),
            batched: symbol!("cublasGemmStridedBatchedEx_64"),
        };
        std::mem::forget((other_half, library));
        Ok(functions)
    }

    fn check(&self, status: c_int) -> Result<()> {
        if status == 0 {
            return Ok(());
        }
        // SAFETY: cuBLAS has a static string for every status, known or not.
        let text = unsafe { CStr::from_ptr((self.status_text)(status)) }.to_string_lossy();
        let kind =
            if status == STATUS_ALLOC_FAILED { ErrorKind::OutOfMemory } else { ErrorKind::Driver };
        Err(Error::new(kind, format!("cuBLAS failed: {text} (status {status})")))
    }
}

fn candidates() -> Vec<PathBuf> {
    if let Some(path) = from_variable(OVERRIDE) {
        return vec![path];
    }
    let mut paths = companions("cublas", |name| BARE_NAMES.contains(&name));
    paths.extend(BARE_NAMES.map(PathBuf::from));
    paths
}

/// cuBLAS on one GPU. It lasts as long as the process.
pub(crate) struct Blas {
    device: &'static Cuda,
    functions: Functions,
    /// A product sets the stream and the workspace first, so it needs the handle to itself.
    handle: Mutex<Handle>,
}

impl Cuda {
    pub fn blas(&'static self) -> Result<&'static Blas> {
        self.blas.get_or_try_init(|| {
            let (functions, mut handle) = (Functions::first_of(&candidates(), self.target)?, 0);
            let _current = self.enter()?;
            // SAFETY: the context is bound, and the first call makes the handle.
            unsafe {
                functions.check((functions.create)(&mut handle))?;
                let mode = MATH_DISALLOW_REDUCED_PRECISION_REDUCTION;
                functions.check((functions.set_math_mode)(handle, mode))?;
            }
            Ok(Blas { device: self, functions, handle: Mutex::new(handle) })
        })
    }
}

impl Blas {
    /// Queues a product on the current stream.
    ///
    /// # Safety
    /// The matrices and the workspace must stay valid until it has run.
    pub unsafe fn multiply(&self, product: &Product, workspace: &Range<u64>) -> Result<()> {
        let &Product { batch, rows, columns, inner, out, scale, keep, .. } = product;
        let single = if product.allows_tf32 { COMPUTE_32F_FAST_TF32 } else { COMPUTE_32F };
        let (kind, compute) = match (&product.element.kind, product.element.size) {
            (Kind::Complex, 8) => (C_32F, single),
            (Kind::Complex, _) => (C_64F, COMPUTE_64F),
            (_, 8) => (R_64F, COMPUTE_64F),
            (_, 4) => (R_32F, single),
            _ if product.element.name == "bf16" => (R_16BF, COMPUTE_32F),
            _ => (R_16F, COMPUTE_32F),
        };
        // Each factor is followed by an imaginary part, and aligned, as a complex product needs.
        #[repr(align(16))]
        struct Factors<T>([T; 4]);
        let wide = Factors([scale, 0.0, keep, 0.0]);
        let narrow = Factors(wide.0.map(|factor| factor as f32));
        let [scale, keep]: [Scalar; 2] = [0, 2].map(|at| match compute {
            COMPUTE_64F => wide.0[at..].as_ptr().cast(),
            _ => narrow.0[at..].as_ptr().cast(),
        });
        // cuBLAS is column-major, so it computes the transpose, from the operands in reverse order.
        let (a, b) = (product.right, product.left);
        let [turns_a, turns_b] = [a.is_transposed, b.is_transposed].map(c_int::from);

        let _current = self.device.enter()?;
        let (blas, guard) =
            (&self.functions, self.handle.lock().unwrap_or_else(PoisonError::into_inner));
        let (handle, room) = (*guard, (workspace.end - workspace.start) as usize);
        // SAFETY: the context is bound and the handle is ours; the caller vouches for the memory.
        unsafe {
            blas.check((blas.set_stream)(handle, self.device.stream().cast()))?;
            blas.check((blas.set_workspace)(handle, workspace.start, room))?;
            #[rustfmt::skip]
            let status = match batch {
                1 => (blas.single)(
                    handle, turns_a, turns_b, columns, rows, inner, scale,
                    a.address, kind, a.pitch, b.address, kind, b.pitch,
                    keep, out.address, kind, out.pitch, compute, GEMM_DEFAULT,
                ),
                _ => (blas.batched)(
                    handle, turns_a, turns_b, columns, rows, inner, scale,
                    a.address, kind, a.pitch, a.step, b.address, kind, b.pitch, b.step,
                    keep, out.address, kind, out.pitch, out.step, batch, compute, GEMM_DEFAULT,
                ),
            };
            blas.check(status)
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_missing_or_damaged_library_is_an_error_with_the_fix() {
        let folder = tempfile::tempdir().unwrap();
        let paths = BARE_NAMES.map(|name| folder.path().join(name));
        std::fs::write(&paths[0], "no library").unwrap();
        let error =
            Functions::first_of(&paths, Gpu { architecture: 90, driver: 13_000 }).err().unwrap();
        assert_eq!(error.kind(), ErrorKind::Unavailable);
        for part in [BARE_NAMES[0], BARE_NAMES[1], "pip install nvidia-cublas`", OVERRIDE] {
            assert!(error.to_string().contains(part), "{error}");
        }
    }

    /// A library that has cuBLAS's names, and gives its major version as the text of any status.
    #[cfg(unix)]
    fn mock(folder: &Path, major: u32) -> PathBuf {
        let unused =
            "Create_v2 SetMathMode SetStream_v2 SetWorkspace_v2 GemmEx_64 GemmStridedBatchedEx_64";
        let unused = unused.split(' ').map(|name| format!("void cublas{name}() {{}}"));
        let source = format!(
            r#"extern "C" {{ {}
                int cublasGetProperty(int, int* value) {{ *value = {major}; return 0; }}
                const char* cublasGetStatusString(int) {{ return "version {major}"; }}
            }}"#,
            String::from_iter(unused)
        );
        std::fs::write(folder.join("mock.cpp"), source).unwrap();
        let path = folder.join(format!("libcublas.so.{major}"));
        let mut build = std::process::Command::new(std::env::var_os("CXX").unwrap_or("c++".into()));
        build.args(["-shared", "-fPIC", "mock.cpp", "-o"]).arg(&path).current_dir(folder);
        assert!(build.status().unwrap().success());
        path
    }

    #[test]
    #[cfg(unix)]
    fn the_version_suits_the_card_and_the_driver() {
        let folder = tempfile::tempdir().unwrap();
        let paths = [13, 12].map(|major| mock(folder.path(), major));
        for (architecture, driver, major) in
            [(61, 13_000, 12), (70, 13_000, 12), (75, 13_000, 13), (90, 12_040, 12)]
        {
            let gpu = Gpu { architecture, driver };
            let chosen = Functions::first_of(&paths, gpu).unwrap().check(1).unwrap_err();
            assert!(chosen.to_string().contains(&format!("version {major}")), "sm_{architecture}");
            let advice = Functions::first_of(&paths[..1], gpu).err().map(|it| it.to_string());
            let names_12 = advice.map(|it| it.contains("`pip install nvidia-cublas-cu12`"));
            assert_eq!(names_12, (major == 12).then_some(true), "sm_{architecture}");
        }
    }
}
