#pragma once

#include "tb/output/signal_log.h"

namespace twinbed {

/// The text of wave.gtkw. Each pattern of the view is replaced by the signals that match it, have changed, and are not
/// shown yet. If none does, the result shows every signal that changed.
std::string make_gtkwave_view(const WaveView& view, const std::vector<Signal>& signals, Window recorded);

}  // namespace twinbed
