//! What `chessmarro` 0.1.0 offers.

use std::ffi::OsString;
use std::fmt::Debug;
use std::path::PathBuf;

use chessmarro::{Host, Joined, Standalone, run};

const _: fn(Vec<OsString>, &dyn Host) -> u8 = run;

struct OwnHost;

impl Host for OwnHost {
    fn program(&self) -> anyhow::Result<(PathBuf, Vec<OsString>)> {
        unimplemented!()
    }
    fn join(&self, _: Option<u8>, _: Option<bool>) -> anyhow::Result<Option<Joined>> {
        unimplemented!()
    }
}

fn joined(value: Joined) {
    implements!(Joined: Clone, Debug, Send, Sync);
    let _: String = value.group;
    let _: usize = value.rank;
    let _: usize = value.ranks;
    let _: Option<u8> = value.gpu;
    let _ = Joined {
        group: value.group,
        rank: value.rank,
        ranks: value.ranks,
        gpu: value.gpu,
    };
}

fn standalone() {
    implements!(Standalone: Host, Send, Sync);
    let _: Standalone = Standalone;
}
