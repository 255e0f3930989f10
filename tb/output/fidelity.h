#pragma once

#include "tb/output/json.h"

namespace twinbed {

/// What `validate` has found, for a terminal and as the manual's page.
std::string fidelity_as_text(const std::vector<ValidatedFigure>& figures);
std::string fidelity_as_markdown(const std::vector<ValidatedFigure>& figures);

}  // namespace twinbed
