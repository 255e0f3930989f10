#pragma once

#include "platforms/variables.h"

namespace twinbed {

/// Turns a platform as it was written into one that stands alone: variables are replaced, `repeat` is unrolled, and
/// each design and preset is written out in its place.
Node resolve_platform(const Node& platform, const Variables& variables);

}  // namespace twinbed
