#pragma once

#include <string>
#include <string_view>
#include <vector>

// Every option of fio, and what the twin does with it.

namespace twinbed::fio {

struct Treatment {
    enum class Kind { modelled, ignored, refused };

    Kind kind = Kind::modelled;
    std::string_view reason;              ///< why it is ignored, or what is not modelled
    std::vector<std::string> harmless{};  ///< values with which a refused option does nothing
};

/// Resolves an alias.
std::string main_name_of(const std::string& key);

/// Null if fio has no such option.
const Treatment* treatment_of(const std::string& name);

std::vector<std::string> all_option_names();

}  // namespace twinbed::fio
