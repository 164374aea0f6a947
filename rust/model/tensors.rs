//! The arrays of a model file, in the safetensors format. They are read here so that ranking needs no NumPy.

use std::collections::HashMap;
use std::fs::File;
use std::path::Path;

use half::f16;
use half::slice::HalfFloatSliceExt;
use memmap2::Mmap;
use safetensors::tensor::TensorView;
use safetensors::{Dtype, SafeTensors};

use crate::kernels::Aligned;

/// Each type that a file may hold, as NumPy spells it.
const TYPES: [(Dtype, &str); 13] = [
    (Dtype::F16, "<f2"),
    (Dtype::F32, "<f4"),
    (Dtype::F64, "<f8"),
    (Dtype::C64, "<c8"),
    (Dtype::BOOL, "|b1"),
    (Dtype::I8, "|i1"),
    (Dtype::I16, "<i2"),
    (Dtype::I32, "<i4"),
    (Dtype::I64, "<i8"),
    (Dtype::U8, "|u1"),
    (Dtype::U16, "<u2"),
    (Dtype::U32, "<u4"),
    (Dtype::U64, "<u8"),
];

pub struct Tensor {
    dtype: Dtype,
    pub shape: Vec<usize>,
    pub bytes: Vec<u8>,
}

/// The text in a file's header, and its arrays by name.
pub type Contents = (HashMap<String, String>, Vec<(String, Tensor)>);

impl Tensor {
    pub fn new(dtype: &str, shape: Vec<usize>, bytes: Vec<u8>) -> Result<Self, String> {
        let known = TYPES.iter().find(|(_, name)| *name == dtype);
        let tensor = Self { dtype: known.ok_or(format!("arrays of type {dtype} cannot be stored"))?.0, shape, bytes };
        tensor.view()?;
        Ok(tensor)
    }

    fn view(&self) -> Result<TensorView<'_>, String> {
        TensorView::new(self.dtype, self.shape.clone(), &self.bytes).map_err(|error| error.to_string())
    }

    pub fn dtype(&self) -> &'static str {
        name_of(self.dtype).expect("it was checked when the tensor was made")
    }

    /// Its values, if they are floats of half or single precision.
    pub fn floats(&self) -> Option<Aligned> {
        let mut floats = Aligned::default();
        let out = floats.reuse(self.shape.iter().product());
        match self.dtype {
            Dtype::F16 => {
                for (out, bytes) in out.chunks_mut(1024).zip(self.bytes.as_chunks().0.chunks(1024)) {
                    bytes.iter().map(|&half| f16::from_le_bytes(half)).collect::<Vec<_>>().convert_to_f32_slice(out);
                }
            }
            Dtype::F32 => out.iter_mut().zip(self.bytes.as_chunks().0).for_each(|(x, &b)| *x = f32::from_le_bytes(b)),
            _ => return None,
        }
        Some(floats)
    }

    pub fn is_finite(&self) -> bool {
        fn all<const N: usize>(bytes: &[u8], test: impl Fn([u8; N]) -> bool) -> bool {
            bytes.as_chunks().0.iter().fold(true, |so_far, &value| so_far & test(value))
        }
        match self.dtype {
            Dtype::F16 => all(&self.bytes, |value| f16::from_le_bytes(value).is_finite()),
            Dtype::F32 | Dtype::C64 => all(&self.bytes, |value| f32::from_le_bytes(value).is_finite()),
            Dtype::F64 => all(&self.bytes, |value| f64::from_le_bytes(value).is_finite()),
            _ => true,
        }
    }

    /// Carries a CRC-32 on over its bytes.
    pub fn checksum(&self, so_far: u32) -> u32 {
        let mut hasher = crc32fast::Hasher::new_with_initial(so_far);
        hasher.update(&self.bytes);
        hasher.finalize()
    }
}

fn name_of(dtype: Dtype) -> Result<&'static str, String> {
    let known = TYPES.iter().find(|(own, _)| *own == dtype);
    Ok(known.ok_or_else(|| format!("it holds arrays of type {dtype}"))?.1)
}

/// The file is mapped, so that one of another kind is refused at once however large it is.
pub fn read(path: &Path) -> Result<Contents, String> {
    // SAFETY: the map lasts only for this call, and a model is saved by replacing its file, never in place.
    let file = File::open(path).and_then(|file| unsafe { Mmap::map(&file) }).map_err(|error| error.to_string())?;
    let (_, header) = SafeTensors::read_metadata(&file).map_err(|error| error.to_string())?;
    let views = SafeTensors::deserialize(&file).map_err(|error| error.to_string())?;
    let tensors = views.iter().map(|(name, view)| {
        Ok((name.into(), Tensor::new(name_of(view.dtype())?, view.shape().into(), view.data().into())?))
    });
    Ok((header.metadata().clone().unwrap_or_default(), tensors.collect::<Result<_, String>>()?))
}

pub fn pack(header: HashMap<String, String>, tensors: &[(&str, &Tensor)]) -> Result<Vec<u8>, String> {
    let views = tensors.iter().map(|&(name, tensor)| Ok((name, tensor.view()?)));
    safetensors::serialize(views.collect::<Result<Vec<_>, String>>()?, Some(header)).map_err(|error| error.to_string())
}
