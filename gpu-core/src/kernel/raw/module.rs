//! Source that is known only at run time.

use std::path::Path;
use std::sync::{PoisonError, RwLock};

use super::arguments::{Arguments, Type};
use super::binding::parameters::{self, ModuleParameter};
use super::binding::{outline, parameter_names, user_text};
use super::launch::MAX_PARAMETERS;
use super::{Bound, Settings, raw};
use crate::compile::{Snippet, intern};
use crate::device::{Device, Launch};
use crate::error::{Result, bail, make_error};
use crate::kernel::definition::{CodeStore, Definition, Form, Instance, Kernel};
use crate::kernel::definition::{Parameter, kernel};

/// CUDA C that a program reads or writes while it runs. For any other, use
/// [`raw_kernel!`](crate::raw_kernel).
///
/// Each kernel is compiled at its first launch, and its arguments are checked against its
/// parameters. The source and the code stay in memory until the process ends.
///
/// ```
/// # use kernelsmith_core::{Array, Device, Launch, Module};
/// let module = Module::new("__global__ void add(int* x, int y) { x[threadIdx.x] += y * SCALE; }")
///     .option("-DSCALE=10");
/// let mut x = Array::from_slice(&Device::auto()?, &[1, 2])?;
/// // SAFETY: there is one thread for each element.
/// unsafe { module.launch("add", Launch::new(1, 2), (&mut x, 4)) }?;
/// assert_eq!(x.to_vec()?, [41, 42]);
/// # Ok::<(), kernelsmith_core::Error>(())
/// ```
pub struct Module {
    source: Snippet,
    options: Vec<&'static str>,
    kernels: RwLock<Vec<(Option<Vec<Type>>, Kernel)>>,
}

impl Module {
    /// Takes source from a string.
    pub fn new(source: &str) -> Self {
        Self::of(Snippet::whole_file("module.cu", source))
    }

    /// Reads source from a file. The headers beside it are read when a kernel is compiled.
    pub fn from_file(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        let source = Snippet::read(path);
        source
            .map(Self::of)
            .map_err(|error| make_error!(Io, "cannot read {}: {error}", path.display()))
    }

    fn of(source: Snippet) -> Self {
        Self { source, options: Vec::new(), kernels: RwLock::default() }
    }

    /// Adds an option: `-DNAME=value` or `-Ifolder` for every device, or any other of NVRTC's.
    #[must_use]
    pub fn option(mut self, option: &str) -> Self {
        self.options.push(intern(option));
        Self { kernels: RwLock::default(), ..self }
    }

    /// The `__global__` function that `name` denotes, such as `blur` or `filters::blur<float, 3>`:
    /// to compile it early, to size its launch, or to reach the module's variables.
    pub fn kernel(&self, name: &str) -> Kernel {
        self.find(name, None)
    }

    /// The name of each `__global__` function in the source, with its declaration. Macros are expanded,
    /// and every branch of an `#if` counts.
    pub fn declarations(&self) -> Vec<(String, String)> {
        outline::kernels(&user_text(self.kernel("")).source)
    }

    /// The parameters of the function `name`, as the compiler for `device` finds them.
    ///
    /// ```
    /// # use kernelsmith_core::{AnyArgument, Array, Device, Launch, Module};
    /// let module = Module::new("typedef short T; __global__ void set(T* x, T y) { *x = y; }");
    /// let device = Device::auto()?;
    /// let x = &module.parameters("set", &device)?[0];
    /// assert_eq!((&*x.name, x.element, x.is_pointer), ("x", Some("i16"), true));
    ///
    /// let mut x = Array::<i16>::zeros(&device, [1])?;
    /// let arguments = vec![AnyArgument::new(&mut x), AnyArgument::new(7i16)];
    /// // SAFETY: the kernel writes one element.
    /// unsafe { module.launch("set", Launch::new(1, 1), arguments) }?;
    /// assert_eq!(x.to_vec()?, [7]);
    /// # Ok::<(), kernelsmith_core::Error>(())
    /// ```
    pub fn parameters(&self, name: &str, device: &Device) -> Result<Vec<ModuleParameter>> {
        parameters::of(self.kernel(name), device)
    }

    /// Queues the function `name`. `arguments` has one item for each parameter.
    ///
    /// # Safety
    /// The kernel must stay within the arrays that it is given, and write only the mutable ones.
    pub unsafe fn launch<A: Arguments>(
        &self,
        name: &str,
        launch: Launch,
        arguments: A,
    ) -> Result<()> {
        let types = arguments.types();
        if types.len() > MAX_PARAMETERS {
            bail!(
                Argument,
                "{name}: there are {} arguments, and the limit is {MAX_PARAMETERS}",
                types.len()
            );
        }
        let kernel = self.find(name, Some(&types));
        // SAFETY: the description comes from the arguments' own types; the rest is the caller's promise.
        arguments.with(|arguments| unsafe { raw(kernel, launch, arguments) })
    }

    fn find(&self, name: &str, types: Option<&[Type]>) -> Kernel {
        let search = |kernels: &[(Option<Vec<Type>>, Kernel)]| {
            kernels.iter().find(|it| it.1.name() == name && it.0.as_deref() == types).map(|it| it.1)
        };
        if let Some(kernel) = search(&self.kernels.read().unwrap_or_else(PoisonError::into_inner)) {
            return kernel;
        }
        let mut kernels = self.kernels.write().unwrap_or_else(PoisonError::into_inner);
        search(&kernels).unwrap_or_else(|| {
            let kernel = self.describe(name, types);
            kernels.push((types.map(Vec::from), kernel));
            kernel
        })
    }

    /// Builds what a macro would have.
    fn describe(&self, name: &str, types: Option<&[Type]>) -> Kernel {
        let untyped =
            types.map(|_| user_text(self.describe(name, None)).source).unwrap_or_default();
        let name = Snippet { line: 0, ..Snippet::whole_file("the kernel's name", name) };
        let passed = types.unwrap_or_default().iter();
        let names = parameter_names::read(&untyped, name.text, passed.len());
        let parameters = passed
            .clone()
            .zip(names)
            .map(|(&(role, _), name)| Parameter { name: intern(&name), role });
        let settings = Settings { defines: &[], options: self.options.clone().leak() };
        let definition = Definition {
            name: name.text,
            parameters: parameters.collect::<Vec<_>>().leak(),
            preambles: &[],
            headers: &[],
            form: Form::leak(Bound {
                source: self.source,
                name,
                settings,
                is_typed: types.is_some(),
            }),
            code: CodeStore::new(),
        };
        let parameters = passed.map(|&(_, element)| element).collect::<Vec<_>>().leak();
        let instance = Instance { generics: &[], parameters, state: None, result: None };
        kernel(Box::leak(Box::new(definition)), Box::leak(Box::new(instance)))
    }
}

impl std::fmt::Debug for Module {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.debug_tuple("Module").field(&self.source.file).finish()
    }
}
