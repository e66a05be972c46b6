//! Source that is loaded at run time.

use std::fs;

use kernelsmith::prelude::*;
use kernelsmith::{Module, Result};

use super::assert_says;

/// Runs `k(int*)` on one thread, and gives what it wrote.
pub(super) fn answer(module: &Module, device: &Device) -> Result<i32> {
    let mut x = Array::<i32>::zeros(device, [1])?;
    // SAFETY: every such kernel here writes one element.
    unsafe { module.launch("k", Launch::new(1, 1), (&mut x,)) }?;
    Ok(x.to_vec()?[0])
}

fn folder_of(files: &[(&str, &[u8])]) -> tempfile::TempDir {
    let folder = tempfile::Builder::new().prefix("a \u{e9} 'folder'").tempdir().unwrap();
    files.iter().for_each(|(name, text)| fs::write(folder.path().join(name), text).unwrap());
    folder
}

on_every_device! {
    fn arguments_are_checked(device: &Device) -> Result<()> {
        let module = Module::new(
            "__constant__ float bias;
             template <class T> __global__ void add(const T* x, T a, T* y) {
                 y[threadIdx.x] = x[threadIdx.x] + a + bias;
             }",
        );
        module.kernel("add<float>").set_variable(device, "bias", &[100f32])?;
        let (x, mut y) = (Array::from_slice(device, &[1f32, 2.0, 3.0])?, Array::<f32>::zeros(device, [2])?);
        let launch = Launch::new(1, 2);
        // SAFETY: there is at most one thread for each element.
        unsafe {
            module.launch("add<float>", launch, (x.slice(s![1..])?, 10f32, &mut y))?;
            let wrong = module.launch("add<float>", launch, (&x, 10f64, &mut y));
            assert_says(wrong, "parameter `a` is `f64` in Rust and `float` in CUDA C");
            assert_says(module.launch("add<float>", launch.on(device), ()), "0 in Rust and 3");
            assert_says(module.launch("absent", launch, (&x,)), "absent");
        }
        assert_eq!(y.to_vec()?, [112.0, 113.0]);
        assert_says(Module::from_file("no/such.cu"), "no/such.cu");
        Ok(())
    }

    fn kernels_are_found_however_they_are_declared(device: &Device) -> Result<()> {
        let module = Module::new(
            "#define min(a, b) ((a) < (b) ? (a) : (b))
             #define M_PI 3
             typedef unsigned long long uint64_t;
             __device__ int one() { return 1; }
             __device__ int (*chosen)() = one;
             __device__ int sum;
             static __global__ void hidden(int step = 0) { sum += step; }
             __global__ void norm(const __grid_constant__ int step) { sum += step * chosen(); }
             __global__ void twin(int step) { sum += min(step, M_PI); }
             __global__ void twin(float) {}",
        );
        let launch = Launch::new(1, 1).on(device);
        // SAFETY: one thread touches only the variables.
        unsafe {
            module.launch("hidden", launch, (100,))?;
            module.launch("norm", launch, (20,))?;
            module.launch("static_cast<void (*)(int)>(twin)", launch, (9,))?;
            assert_says(module.launch("twin", launch, (9,)), "`twin` is not one `__global__`");
            assert_says(module.launch("one", launch, ()), "`one` is not one `__global__`");
        }
        assert_eq!(module.kernel("hidden").variable::<i32>(device, "sum")?, [123]);
        Ok(())
    }

    fn an_edited_header_takes_effect(device: &Device) -> Result<()> {
        let source = b"\xef\xbb\xbf// caf\xe9\r\n#include <value.h>\r\n__global__ void k(int* x) { *x = VALUE; }";
        let folder = folder_of(&[("k.cu", source)]);
        for value in [1, 2] {
            fs::write(folder.path().join("value.h"), format!("#define VALUE {value}")).unwrap();
            let module = Module::from_file(folder.path().join("k.cu"))?;
            assert_eq!(answer(&module.option(&format!("-I{}", folder.path().display())), device)?, value);
        }
        Ok(())
    }

    fn includes_behave_as_in_c(device: &Device) -> Result<()> {
        let folder = folder_of(&[
            ("a.h", b"#pragma once\n#include \"b.h\"\nconstexpr int a = 100;"),
            ("b.h", b"#ifndef B\n#define B\n#include \"a.h\"\nconstexpr int b = 20;\n#endif"),
            ("term.h", b"+ 1 // counts each time"),
            ("broken.h", b"#error never */"),
            ("k.cu", b"#if 0\n#include \"a.h\"\n#include \"broken.h\"\n#else\n#include \"b.h\"\n#endif\n\
                /*\n#include \"broken.h\"\n*/\n#include \"a.h\"\nstatic_assert(__LINE__ == 11);\n\
                __global__ void k(int* x) { *x = a + b\n#include \"term.h\"\n#include \"term.h\"\n; }"),
            ("loop.cu", b"#include \"loop.cu\"\n#include \"loop.cu\""),
        ]);
        assert_eq!(answer(&Module::from_file(folder.path().join("k.cu"))?, device)?, 122);
        assert_says(answer(&Module::from_file(folder.path().join("loop.cu"))?, device), "includes itself");
        Ok(())
    }
}

#[test]
fn headers_that_all_include_each_other_are_written_once() -> Result<()> {
    let folder = folder_of(&[("k.cu", b"#if 1\n#include \"39.h\"\n#endif")]);
    for number in 0..40 {
        let includes = (0..number).map(|earlier| format!("#include \"{earlier}.h\"\n"));
        let text = format!("#pragma once\n{}int landmark{number};", includes.collect::<String>());
        fs::write(folder.path().join(format!("{number}.h")), text).unwrap();
    }
    let source = Module::from_file(folder.path().join("k.cu"))?.kernel("k").source();
    assert_eq!(source.matches("landmark").count(), 40);
    Ok(())
}
