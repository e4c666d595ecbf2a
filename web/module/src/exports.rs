//! What JavaScript calls. It writes a request where [`reserve`] says, calls, and reads JSON at [`reply`].

use std::cell::RefCell;

use chessmarro_engine::requests::Refusal;
use serde_json::{Value, json};

use crate::Result;
use crate::routes::Module;

thread_local! {
    static MODULE: RefCell<Module> = RefCell::default();
    /// A request, and then its reply.
    static BUFFER: RefCell<Vec<u8>> = const { RefCell::new(Vec::new()) };
}

#[link(wasm_import_module = "page")]
unsafe extern "C" {
    /// The share of a review's judging, or of its rollouts, that is done.
    safe fn progress(is_rollouts: bool, share: f32);
}

#[unsafe(no_mangle)]
extern "C" fn reserve(length: usize) -> *mut u8 {
    BUFFER.set(vec![0; length]);
    reply()
}

#[unsafe(no_mangle)]
extern "C" fn reply() -> *mut u8 {
    BUFFER.with_borrow_mut(Vec::as_mut_ptr)
}

/// The request is a model's name, of so many bytes, and then its network's file. Returns the reply's length.
#[unsafe(no_mangle)]
extern "C" fn load(name_length: usize) -> usize {
    respond(name_length, |module, name, file| {
        module.load(name, file).map(|()| Value::Null)
    })
}

/// The request is a route's name, of so many bytes, and then JSON. Returns the reply's length.
#[unsafe(no_mangle)]
extern "C" fn ask(name_length: usize) -> usize {
    respond(name_length, |module, route, body| {
        module.answer(route, body, &mut |is_rollouts, share| {
            progress(is_rollouts, share)
        })
    })
}

fn respond(name_length: usize, work: impl FnOnce(&mut Module, &str, &[u8]) -> Result<Value>) -> usize {
    let request = BUFFER.take();
    let (name, body) = request.split_at(name_length);
    let outcome = str::from_utf8(name)
        .map_err(Refusal::bad_request)
        .and_then(|name| MODULE.with_borrow_mut(|module| work(module, name, body)));
    let reply = match outcome {
        Ok(answer) => json!({ "answer": answer }),
        Err(refusal) => json!({ "refusal": refusal }),
    };
    BUFFER.set(reply.to_string().into_bytes());
    BUFFER.with_borrow(Vec::len)
}
