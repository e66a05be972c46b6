//! Every built-in on special values, compared between the CPU and a GPU.
//!
//! `h100.npz` holds the answers of an NVIDIA H100 with NVRTC 13.0. After a change to the tables, run
//! the `cuda` test of this module with the file's path in `KERNELSMITH_TEST_RECORD`.

mod acceptance;
mod calls;
mod coverage;
mod differences;
mod recording;
mod tolerance;
mod values;

use std::path::Path;

use kernelsmith::Result;
use kernelsmith::prelude::*;

use calls::{Answers, Call, TABLES, Table};
use tolerance::parts;

const RECORDING: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/device/cpu/agreement/h100.npz");

/// A line for a call whose answers differ, with the first few of them.
fn disagreement(table: &Table, call: &Call, cpu: &Answers, gpu: &Answers) -> Option<String> {
    if (cpu.letter, cpu.bits.len()) != (gpu.letter, gpu.bits.len()) {
        return Some(format!("{}: the type is {}, not {}", call.text, cpu.letter, gpu.letter));
    }
    let floats = |letter, bits| {
        parts(letter, table.narrow, bits).into_iter().map(|(format, bits)| format.value(bits))
    };
    let show = |letter, bits| match floats(letter, bits).collect::<Vec<_>>()[..] {
        [] => format!("{bits:#x}"),
        [x] if letter == 'd' => format!("{x:?}"),
        [x] => format!("{:?}", x as f32),
        [x, y, ..] => format!("{:?}", (x as f32, y as f32)),
    };
    let mut wrong = Vec::new();
    for (at, given) in values::arguments(&call.letters, table.narrow).into_iter().enumerate() {
        let (found, expected) = (cpu.bits[at], gpu.bits[at]);
        let given = || call.letters.iter().copied().zip(given.iter().copied());
        let x = Vec::from_iter(given().flat_map(|(letter, bits)| floats(letter, bits)));
        let results = [found, expected].map(|bits| Vec::from_iter(floats(cpu.letter, bits)));
        if !call.tolerance.accepts(cpu.letter, table.narrow, found, expected)
            && !differences::is_known(&call.text, &x, &results[0], &results[1])
        {
            let given: Vec<_> = given().map(|(letter, bits)| show(letter, bits)).collect();
            let [found, expected] = [found, expected].map(|bits| show(cpu.letter, bits));
            wrong.push(format!("[{at}] {} gives {found}, not {expected}", given.join(" ")));
        }
    }
    let first = wrong[..wrong.len().min(6)].join("\n    ");
    (!wrong.is_empty()).then(|| format!("{}: {} differ\n    {first}", call.text, wrong.len()))
}

fn compare(table: &Table, device: &Device, gpu: &[Answers]) -> Result<Vec<String>> {
    let each = table.calls.iter().zip(table.ask(device)?).zip(gpu);
    Ok(each.filter_map(|((call, cpu), gpu)| disagreement(table, call, &cpu, gpu)).collect())
}

fn agrees_with_the_recording(name: &'static str) -> Result<()> {
    let (table, recorded) = (Table::named(name), recording::load(Path::new(RECORDING), name)?);
    let look_up = |call: &Call| match recorded.get(&call.text) {
        Some(answers) => answers.clone(),
        None => panic!("the recording lacks `{}`", call.text),
    };
    let wrong = compare(&table, &Device::cpu()?, &Vec::from_iter(table.calls.iter().map(look_up)))?;
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
    Ok(())
}

macro_rules! as_on_an_h100 {
    ($($table:ident)+) => {$(
        #[test]
        fn $table() -> Result<()> {
            agrees_with_the_recording(stringify!($table))
        }
    )+};
}

as_on_an_h100!(maths rounding integers half bfloat16 complex memory groups declarations);

#[test]
#[ignore = "needs a GPU"]
fn the_cpu_agrees_with_cuda() -> Result<()> {
    let (gpu, cpu) = (&Device::cuda(0)?, &Device::cpu()?);
    let answered = each_at_once(TABLES, |name| {
        let table = Table::named(name);
        table.ask(gpu).map(|answers| (table, answers))
    })?;
    if let Some(path) = std::env::var_os("KERNELSMITH_TEST_RECORD") {
        recording::save(Path::new(&path), &answered)?;
    }
    let wrong = each_at_once(&answered, |(table, answers)| compare(table, cpu, answers))?.concat();
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
    Ok(())
}

/// Compiling a table takes seconds.
fn each_at_once<T: Send, R: Send>(
    items: impl IntoIterator<Item = T>,
    work: impl Fn(T) -> Result<R> + Sync,
) -> Result<Vec<R>> {
    std::thread::scope(|scope| {
        let threads: Vec<_> = items.into_iter().map(|item| scope.spawn(|| work(item))).collect();
        threads.into_iter().map(|thread| thread.join().unwrap()).collect()
    })
}
