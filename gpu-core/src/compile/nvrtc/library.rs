//! The functions of NVRTC, which are the same in CUDA 12 and 13.

use std::ffi::{CStr, CString, c_char, c_int, c_void};
use std::path::Path;
use std::ptr;

use libloading::Library;

/// The compiler recurses deeply, and the caller's thread may have little stack.
pub(super) const STACK_BYTES: usize = 32 << 20;

type Handle = *mut c_void;
type Text = *const c_char;
type GetSize = unsafe extern "C" fn(Handle, *mut usize) -> c_int;
type GetBytes = unsafe extern "C" fn(Handle, *mut u8) -> c_int;

/// A loaded NVRTC. It is never unloaded.
pub(super) struct Nvrtc {
    pub version: (u32, u32),
    /// 90 for `sm_90`, and so on.
    pub architectures: Vec<u32>,
    create: unsafe extern "C" fn(*mut Handle, Text, Text, c_int, *const Text, *const Text) -> c_int,
    destroy: unsafe extern "C" fn(*mut Handle) -> c_int,
    add_name: unsafe extern "C" fn(Handle, Text) -> c_int,
    lowered_name: unsafe extern "C" fn(Handle, Text, *mut Text) -> c_int,
    compile: unsafe extern "C" fn(Handle, c_int, *const Text) -> c_int,
    error_text: unsafe extern "C" fn(c_int) -> Text,
    log: (GetSize, GetBytes),
    cubin: (GetSize, GetBytes),
    ptx: (GetSize, GetBytes),
}

/// One compilation.
pub(super) struct Request<'a> {
    pub source: &'a str,
    /// The name and the text of each.
    pub headers: &'a [(String, String)],
    pub entries: &'a [&'a str],
    pub options: &'a [String],
    pub output: Output,
}

/// What a compilation that succeeds gives.
#[derive(Clone, Copy)]
pub(super) enum Output {
    Cubin,
    Ptx,
    Log,
}

impl Nvrtc {
    /// Loads the library at `path`, or says why not.
    pub fn load(path: &Path) -> Result<Self, String> {
        let library = open(path)?;
        // SAFETY: every type below is that of the function in nvrtc.h, and the library stays loaded.
        unsafe {
            let get_version: unsafe extern "C" fn(*mut u32, *mut u32) -> c_int =
                symbol(library, "nvrtcVersion")?;
            let (mut major, mut minor) = (0, 0);
            get_version(&mut major, &mut minor);
            if major < 12 {
                return Err(format!(
                    "it is version {major}.{minor}, and 12.0 is the oldest to work"
                ));
            }
            open_builtins(path, major, minor)?;

            let get_count: unsafe extern "C" fn(*mut u32) -> c_int =
                symbol(library, "nvrtcGetNumSupportedArchs")?;
            let get_architectures: unsafe extern "C" fn(*mut u32) -> c_int =
                symbol(library, "nvrtcGetSupportedArchs")?;
            let mut count = 0;
            get_count(&mut count);
            let mut architectures = vec![0; count as usize];
            get_architectures(architectures.as_mut_ptr());

            let output = |name: &str| -> Result<_, String> {
                Ok((symbol(library, &format!("{name}Size"))?, symbol(library, name)?))
            };
            Ok(Self {
                version: (major, minor),
                architectures,
                create: symbol(library, "nvrtcCreateProgram")?,
                destroy: symbol(library, "nvrtcDestroyProgram")?,
                add_name: symbol(library, "nvrtcAddNameExpression")?,
                lowered_name: symbol(library, "nvrtcGetLoweredName")?,
                compile: symbol(library, "nvrtcCompileProgram")?,
                error_text: symbol(library, "nvrtcGetErrorString")?,
                log: output("nvrtcGetProgramLog")?,
                cubin: output("nvrtcGetCUBIN")?,
                ptx: output("nvrtcGetPTX")?,
            })
        }
    }

    /// Gives the symbol of each entry with a zero byte after it and then the image, or else the log.
    pub fn compile(&self, request: &Request) -> Result<Vec<u8>, String> {
        std::thread::scope(|scope| {
            let thread = std::thread::Builder::new().stack_size(STACK_BYTES);
            match thread.spawn_scoped(scope, || self.compile_here(request)) {
                Ok(thread) => {
                    thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
                }
                Err(_) => self.compile_here(request),
            }
        })
    }

    fn compile_here(&self, request: &Request) -> Result<Vec<u8>, String> {
        let source = Texts::new(&mut [request.source].into_iter())?;
        let names = Texts::new(&mut request.headers.iter().map(|(name, _)| name.as_str()))?;
        let headers = Texts::new(&mut request.headers.iter().map(|(_, text)| text.as_str()))?;
        let entries = Texts::new(&mut request.entries.iter().copied())?;
        let options = Texts::new(&mut request.options.iter().map(String::as_str))?;
        // NVRTC looks for headers beside the source, and must not find any in the working folder.
        let name = c"kernelsmith_no_folder/kernel.cu";

        let mut program = ptr::null_mut();
        // SAFETY: all strings end in zero and outlive the program, which is destroyed after its last use.
        unsafe {
            self.check((self.create)(
                &mut program,
                source.pointers[0],
                name.as_ptr(),
                names.count(),
                headers.pointers.as_ptr(),
                names.pointers.as_ptr(),
            ))?;
            let outcome = self.finish(program, &entries, &options, request.output);
            (self.destroy)(&mut program);
            outcome
        }
    }

    /// # Safety
    /// `program` must be live, and not yet compiled.
    unsafe fn finish(
        &self,
        program: Handle,
        entries: &Texts,
        options: &Texts,
        wanted: Output,
    ) -> Result<Vec<u8>, String> {
        // SAFETY: the program is live, owns the lowered names, and reports the size of each output.
        unsafe {
            let read = |(get_size, get_bytes): (GetSize, GetBytes)| -> Result<_, String> {
                let mut size = 0;
                self.check(get_size(program, &mut size))?;
                let mut bytes = vec![0; size];
                self.check(get_bytes(program, bytes.as_mut_ptr()))?;
                Ok(bytes)
            };
            for &entry in &entries.pointers {
                self.check((self.add_name)(program, entry))?;
            }
            let status = (self.compile)(program, options.count(), options.pointers.as_ptr());
            if let Err(status) = self.check(status) {
                let log = String::from_utf8_lossy(&read(self.log)?).replace('\0', "");
                return Err(if log.trim().is_empty() { status } else { log });
            }
            let mut output = Vec::new();
            for &entry in &entries.pointers {
                let mut symbol = ptr::null();
                self.check((self.lowered_name)(program, entry, &mut symbol))?;
                output.extend(CStr::from_ptr(symbol).to_bytes_with_nul());
            }
            output.extend(read([self.cubin, self.ptx, self.log][wanted as usize])?);
            Ok(output)
        }
    }

    fn check(&self, status: c_int) -> Result<(), String> {
        if status == 0 {
            return Ok(());
        }
        // SAFETY: NVRTC has a static string for every status, known or not.
        let text = unsafe { CStr::from_ptr((self.error_text)(status)) };
        Err(format!("nvrtc: error: {}", text.to_string_lossy()))
    }
}

/// An array of C strings.
struct Texts {
    pointers: Vec<Text>,
    _owners: Vec<CString>,
}

impl Texts {
    fn new(texts: &mut dyn Iterator<Item = &str>) -> Result<Self, String> {
        let owners: Result<Vec<_>, _> = texts.map(CString::new).collect();
        let owners = owners.map_err(|_| "error: the source or an option holds a zero byte")?;
        Ok(Self { pointers: owners.iter().map(|text| text.as_ptr()).collect(), _owners: owners })
    }

    fn count(&self) -> c_int {
        self.pointers.len() as c_int
    }
}

fn open(path: &Path) -> Result<&'static Library, String> {
    // SAFETY: this runs the initialisers of a library that the user installed as NVRTC.
    match unsafe { Library::new(path) } {
        Ok(library) => Ok(Box::leak(Box::new(library))),
        Err(error) => Err(std::error::Error::source(&error).unwrap_or(&error).to_string()),
    }
}

/// NVRTC asks the loader for its builtins by name, which fails in a folder that is not searched.
fn open_builtins(nvrtc: &Path, major: u32, minor: u32) -> Result<(), String> {
    let real = nvrtc.canonicalize().unwrap_or_else(|_| nvrtc.to_owned());
    let flavour = if real.to_string_lossy().contains(".alt.") { ".alt" } else { "" };
    let name = match std::env::consts::OS {
        "windows" => format!("nvrtc-builtins64_{major}{minor}{flavour}.dll"),
        "macos" => format!("libnvrtc-builtins.{major}.{minor}.dylib"),
        _ => format!("libnvrtc-builtins{flavour}.so.{major}.{minor}"),
    };
    let places = [real.with_file_name(&name), nvrtc.with_file_name(&name), name.clone().into()];
    let found = places.iter().find_map(|path| open(path).ok());
    found.map(drop).ok_or_else(|| format!("{name} is not beside it"))
}

/// # Safety
/// `T` must be the type of the function.
unsafe fn symbol<T: Copy>(library: &'static Library, name: &str) -> Result<T, String> {
    // SAFETY: the caller vouches for the type.
    let found = unsafe { crate::symbol::function(library, name) };
    found.ok_or_else(|| format!("it is not NVRTC: it has no `{name}`"))
}
