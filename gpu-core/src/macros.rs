//! The kernel macros. Each hands `$crate` to a procedural macro, so the library may be renamed.

/// Defines functions that run a snippet of CUDA C once for each element.
#[macro_export]
macro_rules! elementwise {
    ($($kernels:tt)*) => {
        $crate::__private::elementwise! { $crate; $($kernels)* }
    };
}

/// Defines functions that fold elements into one value, or into one along some axes.
#[macro_export]
macro_rules! reduction {
    ($($kernels:tt)*) => {
        $crate::__private::reduction! { $crate; $($kernels)* }
    };
}

/// Defines `unsafe` functions that launch plain CUDA kernels.
#[macro_export]
macro_rules! raw_kernel {
    ($($kernels:tt)*) => {
        $crate::__private::raw_kernel! { $crate; $($kernels)* }
    };
}
