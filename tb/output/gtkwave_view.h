#pragma once

#include "tb/output/signal_log.h"

namespace twinbed {

/// The text of wave.gtkw. `view` is a GTKWave save file whose signal names may hold * and ?. Each of its groups gets
/// the matching signals that changed, in the order of their first change, so that it follows a packet's path.
/// If nothing matches, the result shows every signal that changed.
std::string make_gtkwave_view(const std::filesystem::path& view, const std::vector<Signal>& signals);

}  // namespace twinbed
