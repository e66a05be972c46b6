//! One call of a kernel: checks that its arguments belong together, and launches it.

mod alarms;
mod packed;
mod packer;
pub(crate) mod parts;

use std::cell::{Cell, OnceCell};

pub(crate) use packed::Packed;
pub(crate) use packer::Packer;

use super::definition::{Compiled, Kernel, Parameter, Role};
use super::walk::Hardware;
use crate::array::{Argument, RawArray};
use crate::compile::bundle;
use crate::device::{Access, Alarms, Buffer, Class, Device, Flow, Launch, Operand, Taint};
use crate::element::ElementType;
use crate::error::{Error, Result, bail};
use crate::layout::Dimensions;

pub(crate) struct Call<'a> {
    pub kernel: Kernel,
    /// One for each parameter, and for each output if the caller provides them.
    pub arguments: &'a [Argument<'a>],
    pub device: &'a Device,
    /// An array that the library has computed for the launches to read, beside the arguments.
    pub also_reads: Option<Buffer>,
    /// Those that its launches may raise, once one has asked.
    alarms: OnceCell<Alarms>,
    /// That of its last launch.
    taint: Cell<Taint>,
}

impl<'a> Call<'a> {
    /// Finds the one device that all the arrays are on.
    #[inline]
    pub fn new(kernel: Kernel, arguments: &'a [Argument<'a>]) -> Result<Self> {
        let name = kernel.name();
        let mut buffers = buffers(kernel, arguments);
        let Some((first, buffer)) = buffers.next() else {
            let advice = if kernel.is_raw() { "; name one with `Launch::on`" } else { "" };
            bail!(
                Argument,
                "{name}: no argument is an array, so there is no device to run on{advice}"
            );
        };
        let device = buffer.device();
        for (other, buffer) in buffers {
            if buffer.device() != device {
                bail!(
                    DeviceMismatch,
                    "{name}: `{}` is on {device} and `{}` is on {}; all arrays of a call must be on one device",
                    first.name,
                    other.name,
                    buffer.device()
                );
            }
        }
        Ok(Self::unchecked(device, kernel, arguments))
    }

    #[inline]
    fn unchecked(device: &'a Device, kernel: Kernel, arguments: &'a [Argument<'a>]) -> Self {
        Self {
            kernel,
            arguments,
            device,
            also_reads: None,
            alarms: OnceCell::new(),
            taint: Cell::default(),
        }
    }

    /// Checks that any arrays are on `device`.
    pub fn on(device: &'a Device, kernel: Kernel, arguments: &'a [Argument<'a>]) -> Result<Self> {
        match buffers(kernel, arguments).next() {
            None => Ok(Self::unchecked(device, kernel, arguments)),
            Some((_, buffer)) if buffer.device() == device => Self::new(kernel, arguments),
            Some((parameter, buffer)) => bail!(
                DeviceMismatch,
                "{}: the launch is on {device} and `{}` is on {}",
                kernel.name(),
                parameter.name,
                buffer.device()
            ),
        }
    }

    /// The shape that the element parameters broadcast to.
    pub fn shape(&self) -> Result<Dimensions> {
        self.shape_with(|_| false)
    }

    /// As [`Self::shape`]. The outputs among the arguments for which `is_full` holds must have it.
    pub fn shape_with(&self, is_full: impl Fn(usize) -> bool + Copy) -> Result<Dimensions> {
        let name = self.kernel.name();
        let all = self.kernel.definition.parameters.iter().zip(self.arguments).enumerate();
        let elements = all.filter_map(move |(position, (parameter, argument))| {
            let shapes = matches!(parameter.role, Role::Value | Role::InPlace)
                || parameter.role == Role::Output && is_full(position);
            Some((parameter, argument.array().filter(|_| shapes)?))
        });
        let mut shapes = elements.clone().map(|(_, array)| array.layout.shape());
        if let Some(first) =
            shapes.next().filter(|first| shapes.all(|other| other[..] == first[..]))
        {
            return Ok(*first);
        }
        let mut shape = Dimensions::default();
        for (parameter, array) in elements.clone() {
            let own = array.layout.shape();
            if !shape.broadcasts_with(own)
                && let Some((earlier, other)) =
                    elements.clone().find(|(_, other)| !other.layout.shape().broadcasts_with(own))
            {
                bail!(
                    Shape,
                    "{name}: cannot broadcast `{}` {:?} with `{}` {own:?}",
                    earlier.name,
                    other.layout.shape(),
                    parameter.name
                );
            }
            shape = shape.broadcast(own).map_err(|error| error.during(name))?;
        }
        for (parameter, array) in elements {
            if parameter.role != Role::Value && array.layout.shape() != &shape {
                bail!(
                    Shape,
                    "{name}: `{}` {:?} is written, so it cannot be broadcast to {shape:?}",
                    parameter.name,
                    array.layout.shape()
                );
            }
        }
        Ok(shape)
    }

    /// Allocates the outputs that are not among the arguments, given the shape at each position.
    #[inline]
    pub fn new_outputs<const COUNT: usize>(
        &self,
        shape: impl Fn(usize) -> Dimensions,
    ) -> Result<[RawArray; COUNT]> {
        self.new_arrays(|output| {
            let position = self.arguments.len() + output;
            (shape(position), self.kernel.instance.parameters[position])
        })
    }

    /// Allocates arrays on the call's device, given the shape and the type of each in turn.
    #[inline]
    pub fn new_arrays<const COUNT: usize>(
        &self,
        mut describe: impl FnMut(usize) -> (Dimensions, &'static ElementType),
    ) -> Result<[RawArray; COUNT]> {
        let arrays: [_; COUNT] = std::array::from_fn(|number| {
            let (shape, element) = describe(number);
            RawArray::new(self.device, shape, element)
        });
        if let Some(Err(error)) = arrays.iter().find(|array| array.is_err()) {
            return Err(error.clone().during(self.kernel.name()));
        }
        Ok(arrays
            .map(|array| array.unwrap_or_else(|_| unreachable!("an error was returned above"))))
    }

    /// Fails unless a reduction or a scan can write to `target`, whose shape `fits` as `wanted` does.
    pub fn check_target(
        &self,
        target: &RawArray,
        wanted: &Dimensions,
        fits: impl Fn(&Dimensions) -> bool,
    ) -> Result<()> {
        let (name, given, device) =
            (self.kernel.name(), target.layout.shape(), target.buffer.device());
        if device != self.device {
            bail!(
                DeviceMismatch,
                "{name}: the arguments are on {} and the array to write is on {device}; all arrays of a call must be on one device",
                self.device
            );
        }
        if !fits(given) {
            bail!(Shape, "{name}: the result is {wanted:?}, and the array to write is {given:?}");
        }
        Ok(())
    }

    /// Queues or records the kernel, and passes index errors on to all that it writes.
    ///
    /// `outputs` are the arrays that it overwrites without reading: those of the output parameters,
    /// and then any results. `scratch` is the library's own memory, which this call has allocated.
    ///
    /// # Safety
    /// As for [`Device::launch`].
    pub unsafe fn launch(
        &self,
        compiled: &'static Compiled,
        launch: &Launch,
        packed: Packed<'_>,
        outputs: &[RawArray],
        scratch: &dyn Fn() -> Vec<Operand>,
    ) -> Result<()> {
        let all = self.arguments.iter().map(Argument::array).chain(outputs.iter().map(Some));
        let all = self.kernel.definition.parameters.iter().zip(all).enumerate();
        let all =
            all.filter_map(|(position, (parameter, array))| Some((position, parameter, array?)));
        let writable = |parameter: &Parameter| !matches!(parameter.role, Role::Value | Role::Whole);
        let operands = || -> Vec<Operand> {
            let describe = |(position, parameter, array): (usize, &Parameter, &RawArray)| Operand {
                name: parameter.name,
                position: Some(position),
                bytes: array.bytes(),
                element_size: array.element.size,
                writable: writable(parameter),
            };
            all.clone().map(describe).chain(self.alarm_operand()).chain(scratch()).collect()
        };
        let replaces = |buffer: &Buffer| self.replaces(buffer, outputs);
        let flow = Flow::new(self.alarms.get(), &replaces);
        let uses = buffers(self.kernel, self.arguments);
        let uses = uses.filter(|(_, buffer)| buffer.alarm_message().is_none()).map(
            |(parameter, buffer)| {
                (buffer, if writable(parameter) { Access::Write } else { Access::Read })
            },
        );
        let uses = uses.chain(self.also_reads.iter().map(|buffer| (buffer, Access::Read)));
        let uses = uses.chain(outputs.iter().map(|output| (&output.buffer, Access::Write)));
        let (device, name, function) = (self.device, self.kernel.name(), &*compiled.function);
        let named = move |error: Error| error.during(name);
        launch.validate().map_err(named)?;
        if !device.is_recording() {
            // SAFETY: the caller's promise.
            let run =
                || unsafe { device.launch(name, function, launch, packed.pointers, &operands) };
            self.taint.set(device.submit_with(uses, flow, run).map_err(named)?);
            return Ok(());
        }
        // SAFETY: the caller vouches for the values.
        let (launch, kept, operands) = (*launch, unsafe { packed.keep() }, operands());
        let owner = device.clone();
        let run = move || {
            let (values, operands) = (kept.pointers(), || operands.clone());
            // SAFETY: the caller's promise; and the graph holds the arrays and the scratch memory.
            unsafe {
                if owner.steps_wait() {
                    owner.launch(name, function, &launch, values, &operands)
                } else {
                    function.launch(&launch, values, &operands)
                }
            }
        };
        device.queue(uses, flow, move || run().map_err(named)).map_err(named)
    }
}

/// A device as a plan sees it.
pub(crate) fn hardware(device: &Device) -> Hardware {
    let properties = device.properties();
    match properties.class {
        Class::Cuda { .. } => Hardware::Parallel {
            threads: (properties.multiprocessors * properties.threads_per_multiprocessor) as usize,
        },
        Class::Checked => Hardware::TINY,
        // The bundle gets the variants that run, which must be those that a GPU will want.
        Class::Cpu if bundle::is_being_made() => Hardware::TYPICAL,
        Class::Cpu => Hardware::Serial,
    }
}

/// The arguments that are arrays, each with its parameter.
pub(crate) fn arrays<'a>(
    kernel: Kernel,
    arguments: &'a [Argument<'a>],
) -> impl Iterator<Item = (&'static Parameter, &'a RawArray)> + Clone {
    kernel
        .definition
        .parameters
        .iter()
        .zip(arguments)
        .filter_map(|(parameter, argument)| Some((parameter, argument.array()?)))
}

/// The memory of the arguments that are arrays or textures, each with its parameter.
fn buffers<'a>(
    kernel: Kernel,
    arguments: &'a [Argument<'a>],
) -> impl Iterator<Item = (&'static Parameter, &'a Buffer)> + Clone {
    let all = kernel.definition.parameters.iter().zip(arguments);
    all.filter_map(|(parameter, argument)| Some((parameter, argument.buffer()?)))
}

/// Describes memory of the library's own that a kernel may write.
pub(crate) fn scratch(
    name: &'static str,
    address: u64,
    count: usize,
    element_size: usize,
) -> Operand {
    let bytes = address..address + (count * element_size) as u64;
    Operand { name, position: None, bytes, element_size, writable: true }
}
