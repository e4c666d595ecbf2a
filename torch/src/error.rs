//! What goes wrong in libtorch, and what the caller is told of it.

use chessmarro_torch_client as client;
use tch::TchError;

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// All that oneDNN says when it finds no memory for a kernel's code. Its thread cannot try again.
const NO_ROOM_FOR_KERNEL: &str = "could not create a primitive";

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("libtorch: {0}")]
    Torch(String),
    #[error(
        "NVRTC, which comes with PyTorch, could not compile the GPU's faster kernels ({0}); install PyTorch again"
    )]
    Nvrtc(String),
    #[error("its replay gave other numbers than a plain run")]
    ReplayDiffers,
    #[error(transparent)]
    Client(#[from] client::Error),
}

impl Error {
    /// Whether a smaller batch might fit, on any device. libtorch has only words for that.
    pub fn is_out_of_memory(&self) -> bool {
        const SIGNS: [&str; 7] = [
            "out of memory",
            "can't allocate memory",
            "bad_alloc",
            // cuBLAS's and cuDNN's.
            "ALLOC_FAILED",
            "ALLOCATION_FAILED",
            // libtorch passes over each of cuDNN's kernels whose workspace does not fit, and then says this.
            "unable to find an engine",
            "Unable to find a valid cuDNN algorithm",
        ];
        matches!(self, Error::Torch(message) if SIGNS.iter().any(|sign| message.contains(sign)))
    }
}

impl From<TchError> for Error {
    fn from(error: TchError) -> Self {
        let message = match error {
            TchError::Torch(message) => message,
            other => other.to_string(),
        };
        let stack = ["Exception raised from", "frame #"].map(|start| message.find(start));
        let end = stack.into_iter().flatten().min().unwrap_or(message.len());
        Error::Torch(message[..end].trim().to_owned())
    }
}

impl From<Error> for client::Error {
    fn from(error: Error) -> Self {
        let is_out_of_memory = error.is_out_of_memory();
        match error {
            Error::Torch(message) if is_out_of_memory || message.ends_with(NO_ROOM_FOR_KERNEL) => {
                client::Error::OutOfMemory(message)
            }
            Error::Torch(message) => client::Error::Other(message),
            Error::Nvrtc(_) | Error::ReplayDiffers => client::Error::Other(error.to_string()),
            Error::Client(error) => error,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_librarys_words_for_a_lack_of_memory_are_known() {
        for message in [
            "CUDA out of memory. Tried to allocate 2.00 GiB",
            "CUDA error: CUBLAS_STATUS_ALLOC_FAILED when calling `cublasCreate(handle)`",
            "cuDNN error: CUDNN_STATUS_INTERNAL_ERROR_DEVICE_ALLOCATION_FAILED",
            "FIND was unable to find an engine to execute this computation",
        ] {
            assert!(Error::Torch(message.to_owned()).is_out_of_memory(), "{message}");
        }
        assert!(!Error::Torch("cuDNN error: CUDNN_STATUS_BAD_PARAM".to_owned()).is_out_of_memory());
    }

    #[test]
    fn no_room_for_a_kernel_is_told_as_a_lack_of_memory() {
        let told = |cause: &str| client::Error::from(Error::Torch(cause.to_owned())).to_string();
        assert!(told(NO_ROOM_FOR_KERNEL).starts_with("libtorch ran out of memory"));
        assert_eq!(
            told("could not create a primitive descriptor"),
            "libtorch: could not create a primitive descriptor"
        );
    }

    #[test]
    fn an_error_keeps_its_lines_and_loses_its_stack() {
        for stack in [
            "Exception raised from f at a.cpp:1\nframe #0: g",
            "frame #0: c10::Error",
            "",
        ] {
            let error = Error::from(TchError::Torch(format!("first\nsecond\n{stack}")));
            assert_eq!(error.to_string(), "libtorch: first\nsecond");
        }
    }
}
