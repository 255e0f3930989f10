#pragma once

#include "tb/output/signal_log.h"

namespace twinbed {

/// The text of wave.gtkw. `view` is a GTKWave save file whose signal names may hold * and ?. Each is replaced by the
/// signals that match it, have changed, and are not shown yet. If none does, the result shows every signal that
/// changed.
std::string make_gtkwave_view(const std::filesystem::path& view, const std::vector<Signal>& signals, Window recorded);

}  // namespace twinbed
