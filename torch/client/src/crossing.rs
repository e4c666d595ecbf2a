//! Slices, messages and callbacks with a C layout.

use std::ffi::c_void;
use std::marker::PhantomData;

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::error::Result;

#[repr(C)]
pub struct Slice<'a, T> {
    start: *const T,
    len: usize,
    borrowed: PhantomData<&'a [T]>,
}

impl<'a, T> Slice<'a, T> {
    pub fn of(values: &'a [T]) -> Self {
        Slice {
            start: values.as_ptr(),
            len: values.len(),
            borrowed: PhantomData,
        }
    }

    pub fn get(&self) -> &'a [T] {
        // SAFETY: these are the parts of a slice that is still borrowed.
        unsafe { std::slice::from_raw_parts(self.start, self.len) }
    }

    pub fn unless_empty(&self) -> Option<&'a [T]> {
        (self.len > 0).then(|| self.get())
    }
}

#[repr(C)]
pub struct SliceMut<'a, T> {
    start: *mut T,
    len: usize,
    borrowed: PhantomData<&'a mut [T]>,
}

impl<'a, T> SliceMut<'a, T> {
    pub fn of(values: &'a mut [T]) -> Self {
        SliceMut {
            start: values.as_mut_ptr(),
            len: values.len(),
            borrowed: PhantomData,
        }
    }

    pub fn get(self) -> &'a mut [T] {
        // SAFETY: these are the parts of a slice that is still borrowed, and by nothing else.
        unsafe { std::slice::from_raw_parts_mut(self.start, self.len) }
    }
}

/// A serialised `T`.
#[repr(C)]
pub struct Message<'a, T> {
    bytes: Slice<'a, u8>,
    content: PhantomData<T>,
}

impl<T: Serialize + DeserializeOwned> Message<'_, T> {
    /// Lends `value` to `call` as a message.
    pub(crate) fn send<R>(value: &T, call: impl FnOnce(Message<T>) -> R) -> R {
        let bytes = postcard::to_stdvec(value).expect("plain data");
        call(Message {
            bytes: Slice::of(&bytes),
            content: PhantomData,
        })
    }

    pub fn read(self) -> T {
        postcard::from_bytes(self.bytes.get()).expect("both sides have one interface")
    }
}

/// A closure of the caller's, to which the library lends some of its memory.
#[repr(C)]
pub struct Callback<'a, T> {
    closure: *mut c_void,
    call: unsafe extern "C" fn(*mut c_void, SliceMut<T>),
    borrowed: PhantomData<&'a mut ()>,
}

impl<'a, T> Callback<'a, T> {
    pub(crate) fn of<F: FnMut(&mut [T])>(closure: &'a mut F) -> Self {
        unsafe extern "C" fn call<T, F: FnMut(&mut [T])>(closure: *mut c_void, values: SliceMut<T>) {
            // SAFETY: `of` pairs this function with a closure of its type, which is still borrowed.
            unsafe { (*closure.cast::<F>())(values.get()) }
        }
        Callback {
            closure: std::ptr::from_mut(closure).cast(),
            call: call::<T, F>,
            borrowed: PhantomData,
        }
    }

    pub fn call(self, values: &mut [T]) {
        // SAFETY: `of` made the two for each other.
        unsafe { (self.call)(self.closure, SliceMut::of(values)) }
    }
}

/// Where a function's result goes.
#[repr(C)]
pub struct Reply<'a, T> {
    callback: Callback<'a, u8>,
    content: PhantomData<T>,
}

impl<T: Serialize + DeserializeOwned> Reply<'_, T> {
    /// The result that `call` gives its reply.
    pub(crate) fn receive(call: impl FnOnce(Reply<T>)) -> Result<T> {
        let mut received = None;
        let mut read = |bytes: &mut [u8]| received = postcard::from_bytes(bytes).ok();
        call(Reply {
            callback: Callback::of(&mut read),
            content: PhantomData,
        });
        received.expect("every function replies")
    }

    pub fn give(self, result: Result<T>) {
        self.callback
            .call(&mut postcard::to_stdvec(&result).expect("plain data"));
    }
}
