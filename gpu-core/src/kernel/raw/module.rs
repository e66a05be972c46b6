//! Source that is known only at run time.

use std::path::Path;
use std::sync::{PoisonError, RwLock};

use super::binding::parameter_names;
use super::{Bound, Settings, raw};
use crate::array::{Argument, Array, ArrayRef, TEXTURE, Texture, View, ViewMut};
use crate::array::{scalar, source, texture};
use crate::compile::{Snippet, intern};
use crate::device::Launch;
use crate::element::{Element, ElementType};
use crate::error::{Result, make_error};
use crate::kernel::definition::{CodeStore, Definition, Form, Instance, Kernel};
use crate::kernel::definition::{Parameter, Role, kernel};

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
    kernels: RwLock<Vec<(Option<Types>, Kernel)>>,
}

/// How each argument of a launch is passed, and its type.
type Types = &'static [(Role, &'static ElementType)];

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

    /// Queues the function `name`. `arguments` is a tuple, with one item for each parameter.
    ///
    /// # Safety
    /// The kernel must stay within the arrays that it is given, and write only the mutable ones.
    pub unsafe fn launch<A: Arguments>(
        &self,
        name: &str,
        launch: Launch,
        arguments: A,
    ) -> Result<()> {
        let kernel = self.find(name, Some(A::TYPES));
        // SAFETY: the description comes from the arguments' own types; the rest is the caller's promise.
        arguments.with(|arguments| unsafe { raw(kernel, launch, arguments) })
    }

    fn find(&self, name: &str, types: Option<Types>) -> Kernel {
        let search = |kernels: &[(Option<Types>, Kernel)]| {
            kernels.iter().find(|it| it.1.name() == name && it.0 == types).map(|it| it.1)
        };
        if let Some(kernel) = search(&self.kernels.read().unwrap_or_else(PoisonError::into_inner)) {
            return kernel;
        }
        let mut kernels = self.kernels.write().unwrap_or_else(PoisonError::into_inner);
        search(&kernels).unwrap_or_else(|| {
            let kernel = self.describe(name, types);
            kernels.push((types, kernel));
            kernel
        })
    }

    /// Builds what a macro would have.
    fn describe(&self, name: &str, types: Option<Types>) -> Kernel {
        let name = Snippet { line: 0, ..Snippet::whole_file("the kernel's name", name) };
        let passed = types.unwrap_or_default().iter();
        let names = parameter_names::read(&self.source, name.text, passed.len());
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

/// What [`Module::launch`] takes: a tuple of up to 24 scalars, borrowed arrays and views.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a tuple of scalars, borrowed arrays and views",
    note = "write a single argument as `(x,)`"
)]
pub trait Arguments: sealed::Arguments {}

mod sealed {
    use super::{Argument, ElementType, Role, Types};

    pub trait Arguments {
        const TYPES: Types;
        fn with<R>(&self, action: impl FnOnce(&[Argument<'_>]) -> R) -> R;
    }

    pub trait Item {
        const TYPE: (Role, &'static ElementType);
        fn argument(&self) -> Argument<'_>;
    }
}

impl<T: Element> sealed::Item for T {
    const TYPE: (Role, &'static ElementType) = (Role::Value, T::KS_TYPE);

    fn argument(&self) -> Argument<'_> {
        scalar(self)
    }
}

impl<T> sealed::Item for &Texture<T> {
    const TYPE: (Role, &'static ElementType) = (Role::Value, TEXTURE);

    fn argument(&self) -> Argument<'_> {
        texture(self)
    }
}

macro_rules! items {
    ($role:ident: $($item:ty),+) => {$(
        impl<T: Element> sealed::Item for $item {
            const TYPE: (Role, &'static ElementType) = (Role::$role, T::KS_TYPE);

            fn argument(&self) -> Argument<'_> {
                source::<T, _>(self)
            }
        }
    )+};
}

items!(Whole: &Array<T>, &ArrayRef<T>, View<'_, T>, &View<'_, T>, &ViewMut<'_, T>);
items!(WholeMut: &mut Array<T>, ViewMut<'_, T>, &mut ViewMut<'_, T>);

macro_rules! tuples {
    ($($item:ident)*) => {
        #[doc(hidden)]
        impl<$($item: sealed::Item),*> Arguments for ($($item,)*) {}
        impl<$($item: sealed::Item),*> sealed::Arguments for ($($item,)*) {
            const TYPES: Types = &[$($item::TYPE),*];

            #[allow(non_snake_case)]
            fn with<Output>(&self, action: impl FnOnce(&[Argument<'_>]) -> Output) -> Output {
                let ($($item,)*) = self;
                action(&[$($item.argument()),*])
            }
        }
        tuples!(@shorter $($item)*);
    };
    (@shorter) => {};
    (@shorter $first:ident $($rest:ident)*) => { tuples!($($rest)*); };
}

tuples!(A B C D E F G H I J K L M N O P Q R S T U V W X);
