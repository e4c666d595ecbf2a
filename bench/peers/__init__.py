"""What Chessmarro is measured against, and tested against."""

import sys

# OpenVINO's converter reports to its makers as soon as it is imported, and nothing here needs it.
sys.modules["openvino.tools.ovc"] = None  # type: ignore[assignment]
