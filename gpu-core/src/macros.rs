//! The kernel macros. Each hands `$crate` to a procedural macro, so the library may be renamed.

/// Defines functions that run a snippet of CUDA C once for each element.
///
/// ```
/// # use kernelsmith_core::*;
/// elementwise! {
///     /// Doc comments, attributes and visibility carry over.
///     pub fn saxpy<T: Float>(a: T, x: T, y: T) -> (z: T) { "z = a * x + y;" }
///     fn add_from(table: &[f32], at: u32, total: &mut f32) { "total += table[at];" }
/// }
///
/// let device = Device::auto()?;
/// let x = Array::from_slice(&device, &[1.0f32, 2.0])?;
/// let mut z = saxpy(10.0, &x, &x)?;
/// add_from(&x, Array::from_slice(&device, &[1u32, 0])?, &mut z)?;
/// assert_eq!(z.to_vec()?, [13.0, 23.0]);
/// # Result::<()>::Ok(())
/// ```
///
/// The signature describes one element:
///
/// | Parameter | The caller passes | The snippet sees |
/// |---|---|---|
/// | `x: T` | a scalar, an array or a view; all broadcast by NumPy's rules | the element |
/// | `x: &mut T` | `&mut Array` or a mutable view, never broadcast | the element, to change |
/// | `x: &[T]`, `x: &mut [T]` | a whole array or view | `x[k]`, `x(row, column)`, `x.size()`, `x.shape()` |
/// | `#[window(radius = [1, 1], edge = Clamp)] x: T` | an array or a view | `x(dy, dx)`, a neighbour along the last axes |
/// | `x: &Texture<T>` | a [`Texture`](crate::Texture) | a `cudaTextureObject_t` |
/// | `-> (z: T, …)` | nothing: new arrays are returned | the element, which starts at zero |
///
/// `i` is the row-major index and `n` the number of elements, unless a parameter has that name.
/// `coordinate(axis)` is the index along one axis. `continue` skips an element.
/// An `x[k]` out of range touches nothing, and fails the first
/// read-back of all that is computed from it. What a snippet does with pointers is not checked, and is up to its author.
///
/// Type and integer generics are visible to the snippet. `#[preamble = "…"]` puts device functions
/// and types before the kernel, and may repeat. Any string may also be an `include_str!` or a
/// `concat!`. Beside the function `saxpy` there is `saxpy::kernel::<T>()`, which gives its
/// [`Kernel`](crate::Kernel), and `saxpy::into(a, &x, &y, &mut z)`, which writes existing arrays.
#[macro_export]
macro_rules! elementwise {
    ($($kernels:tt)*) => {
        $crate::__private::elementwise! { $crate; $($kernels)* }
    };
}

/// Defines functions whose snippet folds over its row and goes on, in one launch.
///
/// ```
/// # use kernelsmith_core::*;
/// rowwise! {
///     fn softmax(x: f32) -> (y: f32) { "float e = expf(x - row_max(x)); y = e / row_sum(e);" }
///     fn variance(x: f32) -> (#[per_row] v: f32) {
///         "float d = x - row_sum(x) / n; v = row_sum(d * d) / n;"
///     }
/// }
///
/// let x = Array::from_slice(&Device::auto()?, &[1.0f32, 1.0, 1.0, 5.0])?.reshape([2, 2])?;
/// assert_eq!(softmax(&x)?.to_vec()?[..2], [0.5, 0.5]);
/// assert_eq!(variance(&x)?.to_vec()?, [0.0, 4.0]);
/// assert_eq!(variance::along(&[0, 1], &x)?.to_vec()?, [3.0]);
/// # Result::<()>::Ok(())
/// ```
///
/// A row is the last axis, or the axes that `along` is given. Parameters are as in
/// [`elementwise!`](crate::elementwise), but `i` and `n` run along the row. `into` and `along_into`
/// take existing arrays for the results.
///
/// | In the snippet | Gives every element |
/// |---|---|
/// | `row_sum(v)` | The sum of its row; 16-bit floats are added in `float`, integers in 64 bits |
/// | `row_min(v)`, `row_max(v)` | The extreme, or NaN if there is one |
/// | `row_fold(v, identity, a * b)` | The fold by an associative and commutative expression in `a` and `b` |
///
/// A `#[per_row]` result has the shape without the row's axes. All elements may assign it, or one.
/// A fold in a loop, in a branch or after a `continue` is an error at its line.
#[macro_export]
macro_rules! rowwise {
    ($($kernels:tt)*) => {
        $crate::__private::rowwise! { $crate; $($kernels)* }
    };
}

/// Defines functions that fold all elements into one value, or those along some axes.
///
/// ```
/// # use kernelsmith_core::*;
/// reduction! {
///     fn dot<T: Float>(x: T, y: T) -> T { map: "x * y", reduce: "a + b", identity: "0" }
///     fn rms(x: f32) -> f32 {
///         state: f64, map: "double(x) * x", reduce: "a + b", identity: "0", finish: "sqrt(a / n)"
///     }
/// }
///
/// let x = Array::from_slice(&Device::auto()?, &[1.0f32, 7.0, 3.0, 3.0])?.reshape([2, 2])?;
/// assert_eq!(dot::<f32>(&x, &x)?, 68.0);
/// assert_eq!(rms::along(&[1], &x)?.to_vec()?, [5.0, 3.0]);
/// # Result::<()>::Ok(())
/// ```
///
/// | Field | Meaning |
/// |---|---|
/// | `map` | The state of one element, from the parameters, its index `i` and the count `n` |
/// | `reduce` | The state of two states `a` and `b`; must be associative and commutative |
/// | `identity` | The state of no elements |
/// | `state` | Optional: a Rust type, or a string that names a C type. By default, the result's |
/// | `finish` | Optional: the result, from the state `a` and the count `n` |
///
/// Parameters are `x: T` or `x: &[T]`. They, generics and attributes are as in
/// [`elementwise!`](crate::elementwise). The function waits for the device; `along` does not.
#[macro_export]
macro_rules! reduction {
    ($($kernels:tt)*) => {
        $crate::__private::reduction! { $crate; $($kernels)* }
    };
}

/// Defines functions that give, for each element, the fold of all elements up to it.
///
/// ```
/// # use kernelsmith_core::*;
/// scan! {
///     fn running_total(x: i32) -> i32 { map: "x", reduce: "a + b", identity: "0" }
/// }
///
/// let x = Array::from_slice(&Device::auto()?, &[1, 2, 3, 4])?.reshape([2, 2])?;
/// assert_eq!(running_total(&x)?.to_vec()?, [1, 3, 6, 10]);
/// assert_eq!(running_total::exclusive(&x)?.to_vec()?, [0, 1, 3, 6]);
/// assert_eq!(running_total::along(0, &x)?.to_vec()?, [1, 2, 4, 6]);
/// assert_eq!(running_total::exclusive_along(1, &x)?.to_vec()?, [0, 1, 0, 3]);
/// # Result::<()>::Ok(())
/// ```
///
/// The syntax is that of [`reduction!`](crate::reduction), but `reduce` need only be associative:
/// `a` is always the earlier state. `finish` also sees the index `i`. Without an axis the elements
/// are scanned in row-major order and the result has one axis, as in NumPy.
///
/// The inputs are read once, and the same call on the same device gives the same bits every time.
#[macro_export]
macro_rules! scan {
    ($($kernels:tt)*) => {
        $crate::__private::scan! { $crate; $($kernels)* }
    };
}

/// Defines `unsafe` functions that launch plain CUDA kernels.
///
/// ```
/// # use kernelsmith_core::*;
/// raw_kernel! {
///     unsafe fn count(x: &[u8], length: u32, bins: &mut [u32]) {
///         r#"
///         unsigned at = blockIdx.x * blockDim.x + threadIdx.x;
///         if (at < length) atomicAdd(&bins[x[at]], 1u);
///         "#
///     }
/// }
///
/// let device = Device::auto()?;
/// let bytes = Array::from_slice(&device, b"banana")?;
/// let mut bins = Array::<u32>::zeros(&device, [256])?;
/// // SAFETY: the kernel reads `length` bytes, and every byte has a bin.
/// unsafe { count(Launch::new(1, 32), &bytes, 6, &mut bins) }?;
/// assert_eq!(bins.to_vec()?[usize::from(b'a')], 3);
/// # Result::<()>::Ok(())
/// ```
///
/// The string is the body of a `__global__` function, whose parameters are generated from the Rust
/// ones: `T` is a value, `&[T]` a `const T*` and `&mut [T]` a `T*`. A view that is not contiguous
/// is an error. The Rust function takes a [`Launch`](crate::Launch) first, and its caller promises
/// that the kernel stays inside the arrays and has no data race.
///
/// A function with no body binds the `__global__` function of its name in existing source, whose
/// parameters are checked against the Rust ones:
///
/// ```
/// # use kernelsmith_core::*;
/// raw_kernel! {
///     #[source = "__global__ void grow(int* x) { x[threadIdx.x] *= FACTOR; }"]
///     #[define = "FACTOR=3"]
///     unsafe fn grow(x: &mut [i32]);
/// }
///
/// let mut x = Array::from_slice(&Device::auto()?, &[1, 2])?;
/// // SAFETY: there is one thread for each element.
/// unsafe { grow(Launch::new(1, 2), &mut x) }?;
/// assert_eq!(x.to_vec()?, [3, 6]);
/// # Result::<()>::Ok(())
/// ```
///
/// | Attribute | Meaning |
/// |---|---|
/// | `#[source = "…"]`, `#[file = "blur.cu"]` | The source; a file is beside this one or in the crate's root |
/// | `#[name = "blur<T, 16>"]` | The function, if its name differs |
/// | `#[define = "TILE=16"]` | A macro |
/// | `#[option = "--use_fast_math"]` | One option of NVRTC |
/// | `#[include_dir = "include"]` | Another folder of headers |
/// | `#[launch_bounds = "256, 2"]` | The arguments of `__launch_bounds__`, for a kernel with a body |
///
/// Generics and `#[preamble]` are as in [`elementwise!`](crate::elementwise).
#[macro_export]
macro_rules! raw_kernel {
    ($($kernels:tt)*) => {
        $crate::__private::raw_kernel! { $crate; $($kernels)* }
    };
}
