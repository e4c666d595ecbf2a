//! Writes what `torch.save(network.state_dict())` does.

use chessmarro_network::Storage;

use super::archive::Archive;
use super::names::{ARCHITECTURE_RECORD, PROVENANCE_RECORD, STEP_COUNT};
use crate::model::Model;

pub(crate) fn write(model: &Model, storage: Storage) -> Vec<u8> {
    let mut archive = Archive::of_state_dict();
    for weight in model.graph().weights() {
        archive.floats(&weight.name, &model.weights()[&weight.name], storage);
        if let Some(norm) = weight.name.strip_suffix("running_var") {
            archive.integers(
                &format!("{norm}{STEP_COUNT}"),
                &[],
                &[model.provenance.steps as i64],
            );
        }
    }
    let architecture = serde_json::to_vec(model.architecture()).expect("plain data");
    archive.record(ARCHITECTURE_RECORD, &architecture);
    let provenance = serde_json::to_vec(&model.provenance).expect("plain data");
    archive.record(PROVENANCE_RECORD, &provenance);
    archive.finish()
}
