//! Exchanges data with the host's own containers: ndarray's arrays, and slices lent for one call.

use ndarray::{ArrayD, Dimension};

use crate::array::{Array, ArrayRef};
use crate::device::Device;
use crate::element::Element;
use crate::error::{Result, make_error};

impl<T: Element> Array<T> {
    /// Copies an array or a view of ndarray's to the device, whatever its strides.
    ///
    /// ```
    /// # use kernelsmith_core::{Array, Device, ndarray};
    /// let host = ndarray::array![[1, 2, 3], [4, 5, 6]];
    /// let x = Array::from_ndarray(&Device::auto()?, &host.t())?;
    /// assert_eq!(x.to_ndarray()?, host.t().into_dyn());
    /// # kernelsmith_core::Result::<()>::Ok(())
    /// ```
    pub fn from_ndarray<D: Dimension>(
        device: &Device,
        host: &ndarray::ArrayRef<T, D>,
    ) -> Result<Self> {
        let turned = host.t();
        match (host.as_slice(), turned.as_slice()) {
            (Some(rows), _) => Self::from_slice(device, rows)?.reshape(host.shape()),
            // The device transposes much faster than the host.
            (_, Some(columns)) => {
                Self::from_slice(device, columns)?.reshape(turned.shape())?.t().to_owned()
            }
            _ => {
                let mut rows = Vec::new();
                rows.try_reserve_exact(host.len()).map_err(|_| {
                    make_error!(
                        OutOfMemory,
                        "from_ndarray: the host has no room for {:?}",
                        host.shape()
                    )
                })?;
                host.iter().for_each(|element| rows.push(*element));
                Self::from_slice(device, &rows)?.reshape(host.shape())
            }
        }
    }
}

impl<T: Element> ArrayRef<T> {
    /// Waits for the device, and copies the elements to a row-major array of ndarray's.
    pub fn to_ndarray(&self) -> Result<ArrayD<T>> {
        ArrayD::from_shape_vec(self.shape(), self.to_vec()?)
            .map_err(|error| make_error!(Shape, "to_ndarray: {:?}: {error}", self.shape()))
    }
}

/// What [`Device::with_copies`] takes: a `&[T]`, a `&mut [T]`, or a tuple of up to eight of them.
pub trait HostSlices: sealed::HostSlices<Self::Copies> {
    /// An [`Array`] for each slice.
    type Copies;
}

mod sealed {
    pub trait HostSlices<Copies> {
        fn copy_in(&self, device: &super::Device) -> super::Result<Copies>;
        fn check(copies: &Copies) -> super::Result<()>;
        fn copy_out(self, copies: &Copies) -> super::Result<()>;
    }
}

impl Device {
    /// Copies host slices to the device, runs `work` on the copies, and copies the mutable ones
    /// back. These are PyCUDA's `In` and `InOut`. If `work` fails, no slice changes.
    ///
    /// ```
    /// # use kernelsmith_core::Device;
    /// let (x, mut y) = ([1, 2], [0; 2]);
    /// Device::auto()?.with_copies((&x[..], &mut y[..]), |(x, y)| x.square().eval_into(y))?;
    /// assert_eq!(y, [1, 4]);
    /// # kernelsmith_core::Result::<()>::Ok(())
    /// ```
    pub fn with_copies<Slices: HostSlices, R>(
        &self,
        slices: Slices,
        work: impl FnOnce(&mut Slices::Copies) -> Result<R>,
    ) -> Result<R> {
        let mut copies = slices.copy_in(self)?;
        let result = work(&mut copies)?;
        Slices::check(&copies)?;
        slices.copy_out(&copies).map(|()| result)
    }
}

impl<T: Element> HostSlices for &[T] {
    type Copies = Array<T>;
}

impl<T: Element> sealed::HostSlices<Array<T>> for &[T] {
    fn copy_in(&self, device: &Device) -> Result<Array<T>> {
        Array::from_slice(device, self)
    }

    fn check(_: &Array<T>) -> Result<()> {
        Ok(())
    }

    fn copy_out(self, _: &Array<T>) -> Result<()> {
        Ok(())
    }
}

impl<T: Element> HostSlices for &mut [T] {
    type Copies = Array<T>;
}

impl<T: Element> sealed::HostSlices<Array<T>> for &mut [T] {
    fn copy_in(&self, device: &Device) -> Result<Array<T>> {
        Array::from_slice(device, self)
    }

    fn check(copy: &Array<T>) -> Result<()> {
        copy.synchronize()
    }

    fn copy_out(self, copy: &Array<T>) -> Result<()> {
        if copy.len() != self.len() {
            let (had, has) = (self.len(), copy.len());
            return Err(make_error!(Shape, "with_copies: a copy of {had} elements now has {has}"));
        }
        copy.to_vec().map(|elements| self.copy_from_slice(&elements))
    }
}

macro_rules! tuples {
    ($(($($slice:ident $at:tt),+))+) => {$(
        impl<$($slice: HostSlices),+> HostSlices for ($($slice,)+) {
            type Copies = ($($slice::Copies,)+);
        }

        impl<$($slice: HostSlices),+> sealed::HostSlices<($($slice::Copies,)+)> for ($($slice,)+) {
            fn copy_in(&self, device: &Device) -> Result<($($slice::Copies,)+)> {
                Ok(($(self.$at.copy_in(device)?,)+))
            }

            fn check(copies: &($($slice::Copies,)+)) -> Result<()> {
                $($slice::check(&copies.$at)?;)+
                Ok(())
            }

            fn copy_out(self, copies: &($($slice::Copies,)+)) -> Result<()> {
                $(self.$at.copy_out(&copies.$at)?;)+
                Ok(())
            }
        }
    )+};
}

tuples! {
    (A 0, B 1)
    (A 0, B 1, C 2)
    (A 0, B 1, C 2, D 3)
    (A 0, B 1, C 2, D 3, E 4)
    (A 0, B 1, C 2, D 3, E 4, F 5)
    (A 0, B 1, C 2, D 3, E 4, F 5, G 6)
    (A 0, B 1, C 2, D 3, E 4, F 5, G 6, H 7)
}
