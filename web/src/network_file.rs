//! A model as the pages' module runs it.

use chessmarro_browser::NetworkFile;
use chessmarro_model::Model;

/// `None` for an ONNX file that was built elsewhere, whose operators the module does not have.
pub fn network_file(model: &Model) -> Option<Vec<u8>> {
    let file = NetworkFile {
        graph: model.bound_graph(),
        takes: model.takes(),
        has_value_head: model.heads().value,
        has_chosen_rating: model.has_chosen_rating(),
        lookahead: model.lookahead(),
    };
    model.onnx_file().is_none().then(|| file.to_bytes())
}
